package database

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/storage"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestTheBrokerWorksThroughPgBouncerInSessionMode(t *testing.T) {
	server := startServer(t)
	w := newWorld(t, testenv.PgBouncer(t, server, "pool_mode = session", "default_pool_size = 30")).Start()
	untilListening(t, server)
	w.Provision(w.ID, "aws", "")
	w.Start() // its connections get the sessions that the first broker has used
	w.Deprovision(w.ID)
}

func TestAFrozenReplicaLosesItsLocksThroughPgBouncer(t *testing.T) {
	server := startServer(t)
	store, err := storage.Open(t.Context(), testenv.PgBouncer(t, server, "pool_mode = session"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })

	err = store.Transact(t.Context(), func(tx *storage.Tx) error {
		require.NoError(t, tx.Heartbeat()) // which locks the row
		untilRow(t, server, "SELECT 1 FROM pause FOR UPDATE SKIP LOCKED")
		return nil
	})
	assert.Error(t, err, "the frozen replica cannot commit")
}

func TestEachConnectionThroughPgBouncerHasTheIdleTimeoutOfTheURL(t *testing.T) {
	server := startServer(t)
	url := testenv.PgBouncer(t, server, "pool_mode = session") + "&idle_in_transaction_session_timeout=7min"
	store, err := storage.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })

	// Nested transactions each need a connection of their own.
	var check func(connections int) error
	check = func(connections int) error {
		return store.Transact(t.Context(), func(tx *storage.Tx) error {
			var timeout string
			err := tx.SQL().QueryRowContext(t.Context(), "SHOW idle_in_transaction_session_timeout").Scan(&timeout)
			assert.Equal(t, "7min", timeout)
			if err != nil || connections == 1 {
				return err
			}
			return check(connections - 1)
		})
	}
	require.NoError(t, check(5))
}

func TestAPoolerThatSharesSessionsIsRefusedAtStartUp(t *testing.T) {
	server := startServer(t)
	for name, settings := range map[string][]string{
		"transaction mode":          {"pool_mode = transaction"},
		"statement mode":            {"pool_mode = statement"},
		"sessions are lent in turn": {"pool_mode = transaction", "server_round_robin = 1"},
		"a pool of one":             {"pool_mode = transaction", "default_pool_size = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			url := testenv.PgBouncer(t, server, settings...)
			assert.ErrorIs(t, newWorld(t, url).TryStart(), storage.ErrSharedSessions, "with an empty pool")

			// Clients that overlap make the pooler open further sessions.
			db := harness.OpenDatabase(t, url+"&default_query_exec_mode=simple_protocol")
			harness.AtOnce(4, func(int) harness.Reply {
				_, err := db.ExecContext(t.Context(), "SELECT pg_sleep(0.2)")
				assert.NoError(t, err)
				return harness.Reply{}
			})
			_, err := storage.Inspect(t.Context(), url)
			assert.ErrorIs(t, err, storage.ErrSharedSessions, "with idle sessions in the pool")
		})
	}
	assert.Empty(t, harness.Dump(t, server.URL), "nothing was migrated")
}
