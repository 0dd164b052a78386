// Package migrations holds the database schema as numbered SQL files for each dialect, and applies
// them. A released file is never edited.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed postgres sqlite
var files embed.FS

// Dialect is a kind of database.
type Dialect string

// The dialects that have a schema.
const (
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// Apply brings db up to this program's schema and returns its version. It refuses a database that a
// newer program has migrated further. The caller keeps other processes from migrating at the same time.
func Apply(ctx context.Context, db *sql.DB, dialect Dialect) (version int64, err error) {
	dir, err := fs.Sub(files, string(dialect))
	if err != nil {
		return 0, err
	}
	gooseDialect := goose.DialectPostgres
	if dialect == SQLite {
		gooseDialect = goose.DialectSQLite3
	}
	provider, err := goose.NewProvider(gooseDialect, db, dir, goose.WithTableName("schema_versions"))
	if err != nil {
		return 0, fmt.Errorf("reading the %s migrations: %w", dialect, err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return 0, fmt.Errorf("reading the schema version: %w", err)
	}
	if current > known {
		return 0, fmt.Errorf("the database has schema version %d, but this program knows only up to %d; "+
			"run the newer release that migrated it, or restore a backup", current, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return 0, fmt.Errorf("migrating the schema: %w", err)
	}
	return known, nil
}

// Newest returns the version that Apply leads to. Versions count from one, and leave none out.
func Newest() int64 {
	entries, _ := files.ReadDir(string(Postgres)) // it is embedded
	return int64(len(entries))
}
