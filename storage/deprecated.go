package storage

import (
	"context"
	"time"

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
func (tx *Tx) SoilAccount(name, tenant string) error {
	return tx.MarkAccountDirty(name, model.DefaultPlatform, tenant)
}

// AssignAccount gives a free account to a tenant of the default platform.
//
// Deprecated: Use DedicateAccount.
func (tx *Tx) AssignAccount(name, tenant string) error {
	return tx.DedicateAccount(name, model.DefaultPlatform, tenant)
}

// Wake marks runtimes as needing a worker, and returns those that need a job.
//
// Deprecated: Use Enqueue, which takes a class of work.
func (tx *Tx) Wake(runtimeIDs []string, timeout time.Duration) ([]string, error) {
	return idsOf(tx.Enqueue(runtimeIDs, model.WorkRequest, timeout))
}

// WakeDue is Wake for up to limit runtimes that are due.
//
// Deprecated: Use EnqueueDue.
func (tx *Tx) WakeDue(limit int, timeout time.Duration, again bool) ([]string, error) {
	var classes []model.WorkClass
	if again {
		classes = model.WorkClasses()
	}
	return idsOf(tx.EnqueueDue(limit, timeout, classes))
}

// Release gives a lease up until due, and reports whether the runtime was marked meanwhile.
//
// Deprecated: Use Requeue.
func (tx *Tx) Release(held *Lease, due time.Time) (woken bool, err error) {
	queued, err := tx.Requeue(held, Timers{DueAt: due, EssentialAt: due})
	return len(queued) > 0, err
}

// BeginPause pauses all work. It reports false if it was paused already.
//
// Deprecated: Use SetPause.
func (tx *Tx) BeginPause(by, reason string) (bool, error) {
	return tx.SetPause(model.Pause{PausedBy: by, Reason: reason})
}

func idsOf(queued []Queued, err error) (ids []string, _ error) {
	for _, runtime := range queued {
		ids = append(ids, runtime.RuntimeID)
	}
	return ids, err
}
