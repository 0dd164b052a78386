package storage

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// readOnlyLifetime is how long a connection to a read-only server is used. The next one may reach the primary.
	readOnlyLifetime = time.Second
	// sessionKey is the key of a connection's session in its custom data.
	sessionKey = "trellis"
)

// session is what was true when a connection was opened.
type session struct {
	openedAt time.Time
	readOnly bool
}

// prepareSession returns the function that sets up each new connection. The timeout is set by a query, because
// PgBouncer refuses it as a startup parameter.
func prepareSession(idleInTransaction string) pgconn.AfterConnectFunc {
	const query = "SELECT current_setting('transaction_read_only'), set_config('" + idleSetting + "', $1, false)"
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		// A pooler whose connections are all in use accepts a client, and then keeps its first query waiting.
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		result := conn.ExecParams(ctx, query, [][]byte{[]byte(idleInTransaction)}, nil, nil, nil).Read()
		if result.Err != nil {
			return fmt.Errorf("setting %s: %w", idleSetting, result.Err)
		}
		conn.CustomData()[sessionKey] = session{openedAt: time.Now(), readOnly: string(result.Rows[0][0]) == "on"}
		return nil
	}
}

// connections drops the PostgreSQL connections that no longer lead to the primary, so that new ones follow the
// database's address. With SQLite it has none.
type connections struct {
	// longestConnect is how long it may take to try every host of the URL, or to wait for SQLite's one connection.
	longestConnect time.Duration
	// A connection that was opened before the time for its kind is not used again.
	writableDroppedAt, readOnlyDroppedAt atomic.Pointer[time.Time]
	// listener is the socket on which River listens for jobs.
	listener atomic.Pointer[net.Conn]
}

// dropReadOnly closes each connection that was read-only from the start, before its next use.
func (c *connections) dropReadOnly() { c.readOnlyDroppedAt.Store(new(time.Now())) }

// dropWritable closes the listener now, and each connection that could once write before its next use. It leaves
// the others to readOnlyLifetime, or each refused write would cost a new connection.
func (c *connections) dropWritable() {
	c.writableDroppedAt.Store(new(time.Now()))
	if listener := c.listener.Swap(nil); listener != nil {
		go (*listener).Close() // with TLS, that can wait for a server that is gone
	}
}

// checkReusable runs before each reuse of a connection, and makes no query.
func (c *connections) checkReusable(_ context.Context, conn *pgx.Conn) error {
	opened := conn.PgConn().CustomData()[sessionKey].(session)
	dropped := c.writableDroppedAt.Load()
	if opened.readOnly {
		dropped = c.readOnlyDroppedAt.Load()
	}
	expired := opened.readOnly && time.Since(opened.openedAt) > readOnlyLifetime
	if expired || dropped != nil && opened.openedAt.Before(*dropped) {
		return driver.ErrBadConn
	}
	return nil
}

func (c *connections) trackListener(_ context.Context, conn *pgx.Conn) error {
	c.listener.Store(new(conn.PgConn().Conn()))
	return nil
}
