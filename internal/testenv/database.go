package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Databases runs a test once for each dialect, on an empty database.
func Databases(t *testing.T, run func(t *testing.T, url string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { run(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { run(t, Postgres(t)) })
}

// SQLite returns the URL of a database file that does not exist yet.
func SQLite(t testing.TB) string {
	t.Helper()
	return "sqlite:" + filepath.Join(t.TempDir(), "trellis.db")
}

// Postgres returns the URL of a new, empty database on the server that EnvPostgresURL names, and
// drops it when the test ends. Without that variable the test is skipped.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv(EnvPostgresURL)
	if server == "" {
		Skip(t, "PostgreSQL: run `make test`, or set "+EnvPostgresURL)
	}
	return PostgresOn(t, server)
}

// PostgresOn is Postgres for the server at the given URL.
func PostgresOn(t testing.TB, server string) string {
	t.Helper()
	database, err := url.Parse(server)
	if err != nil || database.Scheme == "" {
		t.Fatal("the PostgreSQL server must be named by a postgres:// URL") // err would show the password
	}
	name := "trellis_test_" + strings.ToLower(rand.Text())
	require.NoError(t, execSQL(server, "CREATE DATABASE "+name+" TEMPLATE template0"))
	t.Cleanup(func() { require.NoError(t, execSQL(server, "DROP DATABASE "+name+" WITH (FORCE)")) })

	// A dbname parameter would win over the path.
	query := database.Query()
	query.Del("dbname")
	database.Path, database.RawQuery = "/"+name, query.Encode()
	return database.String()
}

func execSQL(url, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
