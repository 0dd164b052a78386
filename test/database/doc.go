// Package database tests the broker against what happens to its PostgreSQL: failovers, a server that cannot
// write, a pooler and a wrong clock. Each test has servers of its own, and the simulated garden.
package database
