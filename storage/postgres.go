package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"gorm.io/driver/postgres"

	"github.com/trellis-broker/trellis/migrations"
)

const (
	defaultConnections = 20
	connectTimeout     = 5 * time.Second
	// migrationLock is the advisory lock under which one replica at a time migrates: "trellis".
	migrationLock = 0x7472656c6c6973
)

func (s *Store) openPostgres(ctx context.Context, url string) error {
	config, err := postgresConfig(url)
	if err != nil {
		return err
	}
	s.dialect = migrations.Postgres
	s.sql = stdlib.OpenDB(*config.ConnConfig)
	s.sql.SetMaxOpenConns(int(config.MaxConns))
	s.sql.SetMaxIdleConns(int(config.MaxConns))
	s.closers = append(s.closers, s.sql.Close)

	config.MaxConns, config.MinConns = 1, 0
	listener, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { listener.Close(); return nil })
	s.driver = riverdatabasesql.NewWithPgxListener(s.sql, listener)
	if err := s.openGORM(postgres.New(postgres.Config{Conn: s.sql})); err != nil {
		return err
	}

	// The lock lasts as long as this connection, so a replica that dies while migrating frees it.
	lock, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return err
	}
	defer lock.Close(context.WithoutCancel(ctx))
	if _, err := lock.Exec(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return fmt.Errorf("waiting for another replica's migration: %w", err)
	}
	return s.migrate(ctx)
}

func postgresConfig(url string) (*pgxpool.Config, error) {
	plain, err := pgx.ParseConfig(url)
	var config *pgxpool.Config
	if err == nil {
		config, err = pgxpool.ParseConfig(url)
	}
	if err != nil {
		// pgx quotes the URL, and cannot always find the password in a malformed one.
		return nil, errors.New("it is not a valid PostgreSQL URL; check its port and options, " +
			"and percent-encode special characters in the password")
	}
	if _, set := plain.RuntimeParams["pool_max_conns"]; !set {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	for name, value := range map[string]string{
		"application_name": "trellis",
		// A replica that freezes inside a transaction must not keep its row locks.
		"idle_in_transaction_session_timeout": "5s",
	} {
		if _, set := config.ConnConfig.RuntimeParams[name]; !set {
			config.ConnConfig.RuntimeParams[name] = value
		}
	}
	return config, nil
}
