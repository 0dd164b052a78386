package testenv

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// SetReadOnly makes the server refuse writes, or take them again, without cutting its connections.
// It returns once the setting is in force. The setting survives Restart.
func (s *PostgresServer) SetReadOnly(readOnly bool) error {
	return s.execAndWait(
		fmt.Sprintf("SELECT current_setting('default_transaction_read_only')::boolean = %t", readOnly),
		fmt.Sprintf("ALTER SYSTEM SET default_transaction_read_only = %t", readOnly),
		"SELECT pg_reload_conf()")
}

// execAndWait runs the statements, and then waits until the query returns true.
func (s *PostgresServer) execAndWait(query string, statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	for {
		var holds bool
		if err := conn.QueryRow(ctx, query).Scan(&holds); err != nil {
			return fmt.Errorf("waiting for %s: %w", query, err)
		}
		if holds {
			return nil
		}
		time.Sleep(10 * time.Millisecond)
	}
}
