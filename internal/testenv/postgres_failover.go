package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

// Address returns the server's host and port.
func (s *PostgresServer) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }

// URLAt returns URL with another address, or with a comma-separated list of them.
func (s *PostgresServer) URLAt(address string) string {
	return strings.Replace(s.URL, s.Address(), address, 1)
}

func (s *PostgresServer) password() string {
	parsed, _ := url.Parse(s.URL) // initialize has built it
	password, _ := parsed.User.Password()
	return password
}

// StartStandby starts a copy of the server that follows it by streaming replication. The caller must Stop it.
// The error is fs.ErrNotExist when pg_basebackup is not installed.
func (s *PostgresServer) StartStandby() (*PostgresServer, error) {
	dir, err := os.MkdirTemp("", "trellis-postgres-")
	if err != nil {
		return nil, err
	}
	standby := &PostgresServer{options: s.options, bin: s.bin, dir: dir, owner: s.owner}
	err = standby.copyFrom(s)
	if err == nil {
		err = standby.start()
	}
	if err != nil {
		return nil, errors.Join(err, standby.Stop())
	}
	return standby, nil
}

func (s *PostgresServer) copyFrom(primary *PostgresServer) (err error) {
	if s.owner != nil {
		if _, err := chownToUnprivilegedUser(s.dir); err != nil {
			return err
		}
	}
	backup := s.command("pg_basebackup", "--pgdata=data", "--host=127.0.0.1", "--port="+strconv.Itoa(primary.port),
		"--username=trellis", "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	backup.Env = append(backup.Env, "PGPASSWORD="+primary.password())
	if out, err := backup.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", backup.Path, err, out)
	}
	s.port, err = FreePort()
	s.URL = primary.URLAt(s.Address())
	return err
}

// CatchUp waits until a standby has replayed all that its primary has committed so far.
func (s *PostgresServer) CatchUp(primary *PostgresServer) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, primary.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var position string
	if err := conn.QueryRow(ctx, "SELECT pg_current_wal_flush_lsn()::text").Scan(&position); err != nil {
		return err
	}
	return s.execAndWait(fmt.Sprintf("SELECT pg_last_wal_replay_lsn() >= '%s'", position))
}

// Promote makes a standby a primary, and returns once it takes writes.
func (s *PostgresServer) Promote() error {
	return s.execAndWait("SELECT NOT pg_is_in_recovery()", "SELECT pg_promote(false)")
}

// RestartAsStandby is Restart for a former primary. It comes back read-only, and follows no server.
func (s *PostgresServer) RestartAsStandby() error {
	if err := s.Halt(); err != nil {
		return err
	}
	signal := filepath.Join(s.dir, "data", "standby.signal")
	if err := os.WriteFile(signal, nil, 0o600); err != nil {
		return err
	}
	if s.owner != nil {
		if _, err := chownToUnprivilegedUser(signal); err != nil {
			return err
		}
	}
	return s.start()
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
