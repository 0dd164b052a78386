// Package upgrade keeps the promise that what a release stored opens whole in every later one.
// Each directory under testdata holds what one schema version left behind, with operations in
// flight or failed: an SQLite file, a PostgreSQL dump, and the Shoots that each knew. None is ever changed.
package upgrade
