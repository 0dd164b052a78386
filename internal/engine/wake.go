package engine

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

const (
	// tick is how often each replica looks for runtimes whose time has come.
	tick = 250 * time.Millisecond
	// batch bounds the runtimes that one transaction wakes.
	batch = 500
)

// EnqueueTx has a worker look at runtimes as soon as tx commits.
func (e *Engine) EnqueueTx(ctx context.Context, tx *storage.Tx, runtimeIDs ...string) error {
	woken, err := tx.Wake(runtimeIDs, e.config.Lease)
	if err != nil {
		return err
	}
	return e.insertJobs(ctx, tx, woken...)
}

// Accept stores a new instance with its first operation, and has a worker look at it as soon as tx commits.
func (e *Engine) Accept(ctx context.Context, tx *storage.Tx, instance *model.Instance, op *model.Operation) error {
	if err := tx.Accept(ctx, instance, op, e.config.Lease); err != nil {
		return err
	}
	return e.insertJobs(ctx, tx, instance.RuntimeID)
}

func (e *Engine) insertJobs(ctx context.Context, tx *storage.Tx, runtimeIDs ...string) error {
	if len(runtimeIDs) == 0 {
		return nil
	}
	jobs := make([]river.InsertManyParams, len(runtimeIDs))
	for i, id := range runtimeIDs {
		jobs[i].Args = advance{RuntimeID: id}
	}
	_, err := e.queue.InsertManyFastTx(ctx, tx.SQL(), jobs)
	return err
}

// wakeDue is every timer there is: retries, limits, upkeep, and the leases of workers that died.
func (e *Engine) wakeDue(ctx context.Context) {
	failing := false
	for sleep(ctx, tick) {
		err := e.transact(ctx, func(ctx context.Context, tx *storage.Tx) error {
			// In a backlog a runtime that was woken long ago has not lost its job; the job is still queued.
			backlog := time.Now().Unix()-e.backlogAt.Load() <= 2 || e.working.Load() >= int64(e.config.Workers)
			due, err := tx.WakeDue(batch, e.config.Lease, !backlog)
			if err != nil {
				return err
			}
			return e.insertJobs(ctx, tx, due...)
		})
		if err != nil && !failing && ctx.Err() == nil {
			e.config.Logger.Warn("timers are stopped until the database answers", "error", err)
		}
		failing = err != nil
	}
}

// watchSchema says in the log why this replica has stopped working, once a newer one has migrated.
func (e *Engine) watchSchema(ctx context.Context) {
	for sleep(ctx, time.Minute) {
		if outdated, _ := e.store.Outdated(ctx); outdated { // wakeDue reports a database that is down
			e.config.Logger.Error("a newer release has migrated the database, so this replica serves and does no work; finish the upgrade")
		}
	}
}

// transact bounds a transaction in time, so that a database that hangs is tried afresh.
func (e *Engine) transact(ctx context.Context, work func(context.Context, *storage.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return e.store.Transact(ctx, func(tx *storage.Tx) error { return work(ctx, tx) })
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
