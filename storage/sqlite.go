package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/glebarez/sqlite"
	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/trellis-broker/trellis/migrations"
)

// sqliteOptions make a commit durable before it returns, and write times in a form that sorts.
const sqliteOptions = "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)" +
	"&_pragma=busy_timeout(5000)&_txlock=immediate&_time_format=sqlite"

func (s *Store) openSQLite(ctx context.Context, path string) error {
	path, err := s.claimFile(path)
	if err != nil {
		return err
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}
	if s.sql, err = sql.Open(sqlite.DriverName, dsn.String()); err != nil {
		return err
	}
	s.closers = append(s.closers, s.sql.Close)
	// SQLite has one writer at a time. One connection queues them fairly, and stands in for row locks.
	s.sql.SetMaxOpenConns(1)
	s.connections.longestConnect = time.Minute
	s.dialect, s.driver = migrations.SQLite, riversqlite.New(s.sql)
	if err := s.openGORM(sqlite.Dialector{Conn: s.sql}); err != nil {
		return fmt.Errorf("opening %s: %w", path, err)
	}
	if err := s.migrate(ctx); err != nil {
		return err
	}
	// No other process can be working, so there is no need to wait for its leases to run out.
	return s.Transact(ctx, func(tx *Tx) error { return tx.breakLeases() })
}

// claimFile creates the database file if need be, keeps other processes off it, and returns its
// real path.
func (s *Store) claimFile(path string) (string, error) {
	if path == "" || path == ":memory:" {
		return "", errors.New("it must name a file, as in sqlite:trellis.db")
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return "", err
	}
	if !locked {
		return "", fmt.Errorf("another process is using %s; stop it, or use PostgreSQL to run several replicas", path)
	}
	s.closers = append(s.closers, lock.Unlock)
	return filepath.Abs(path)
}
