// Package scenario tells the story of each fault that a broker must get right, through the APIs
// alone. The same tests run on the simulated garden with SQLite and, under the tag e2e, on the
// local garden with PostgreSQL.
package scenario
