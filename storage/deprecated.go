package storage

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
)

// Census counts the runtimes.
//
// Deprecated: Use FleetStats.
func (s *Store) Census(ctx context.Context) (model.FleetStats, error) { return s.FleetStats(ctx) }

// Leaving returns those of the given runtimes that are deleted, or being deleted.
//
// Deprecated: Use DeletingOrDeleted.
func (tx *Tx) Leaving(runtimeIDs []string) ([]string, error) { return tx.DeletingOrDeleted(runtimeIDs) }

// SoilAccount records that a tenant has left an account.
//
// Deprecated: Use MarkAccountDirty.
func (tx *Tx) SoilAccount(name, tenant string) error { return tx.MarkAccountDirty(name, tenant) }
