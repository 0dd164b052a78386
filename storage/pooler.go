package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrSharedSessions means that a connection pooler lends one server session to several clients.
var ErrSharedSessions = errors.New("it leads to a connection pooler in transaction or statement mode, but the broker " +
	"needs a session of its own for LISTEN, locks and timeouts; set pool_mode = session, or connect to PostgreSQL directly")

// checkOwnSessions returns ErrSharedSessions unless each connection keeps one server session to itself.
//
// Two clients ask which session they are in: the first twice, and then the second. A pooler that lends the session
// that was returned last gives the second client the first one's. A pooler that lends its sessions in turn gives
// the first client two different ones, or has only one. Further rounds keep other clients' traffic from hiding that.
func checkOwnSessions(ctx context.Context, config pgconn.Config) error {
	const rounds = 10
	config.AfterConnect = nil // a setting would stay behind in a shared session
	var clients [2]*pgconn.PgConn
	for i := range clients {
		client, err := pgconn.ConnectConfig(ctx, &config)
		if err != nil {
			return err
		}
		defer client.Close(context.WithoutCancel(ctx))
		clients[i] = client
	}
	var sessions [2]string
	for range rounds {
		for _, i := range []int{0, 0, 1} {
			current, err := sessionOf(ctx, clients[i])
			if err != nil {
				return err
			}
			if current == sessions[1-i] || sessions[i] != "" && current != sessions[i] {
				return ErrSharedSessions
			}
			sessions[i] = current
		}
	}
	return nil
}

// sessionOf names the server session that answers a client's query.
func sessionOf(ctx context.Context, client *pgconn.PgConn) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	results, err := client.Exec(ctx, "SELECT pg_backend_pid() || ' ' || pg_postmaster_start_time()").ReadAll()
	if pgconn.Timeout(err) {
		return "", fmt.Errorf("it accepts a connection but runs no query; if it is a pooler, check its pool size: %w", err)
	}
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}
