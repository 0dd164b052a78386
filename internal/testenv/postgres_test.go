package testenv_test

import (
	"errors"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
)

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	return conn
}

func TestPostgresServer(t *testing.T) {
	server, err := testenv.StartPostgres(testenv.PostgresOptions{})
	if errors.Is(err, testenv.ErrNoPostgres) {
		testenv.Skip(t, "PostgreSQL's programs: run `make test`")
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	t.Setenv(testenv.EnvPostgresURL, server.URL)

	var url string
	t.Run("a database survives a restart", func(t *testing.T) {
		url = testenv.Postgres(t)
		before := connect(t, url)
		_, err := before.Exec(t.Context(), "CREATE TABLE kept AS SELECT 7 AS n")
		require.NoError(t, err)

		require.NoError(t, server.Restart())
		assert.Error(t, before.Ping(t.Context()))
		var n int
		// The connection is left open, which must not keep the database from being dropped.
		require.NoError(t, connect(t, url).QueryRow(t.Context(), "SELECT n FROM kept").Scan(&n))
		assert.Equal(t, 7, n)
	})
	_, err = pgx.Connect(t.Context(), url)
	assert.ErrorContains(t, err, "does not exist")

	t.Run("a read-only server refuses writes until it is set back", func(t *testing.T) {
		require.NoError(t, server.SetReadOnly(true))
		_, err := connect(t, server.URL).Exec(t.Context(), "CREATE TABLE written ()")
		assert.ErrorContains(t, err, "SQLSTATE 25006")
		require.NoError(t, server.SetReadOnly(false))
		_, err = connect(t, server.URL).Exec(t.Context(), "CREATE TABLE written ()")
		assert.NoError(t, err)
	})

	var data string
	require.NoError(t, connect(t, server.URL).QueryRow(t.Context(), "SHOW data_directory").Scan(&data))
	require.NoError(t, server.Stop())
	_, err = os.Stat(data)
	assert.ErrorIs(t, err, os.ErrNotExist)
}
