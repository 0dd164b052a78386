package engine

import (
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

const (
	// sweepInterval is how often each replica looks for runtimes that are due. Once it has done no work for
	// idleAfter, it has set no timer that is near, and looks only every idleSweepInterval.
	sweepInterval     = 250 * time.Millisecond
	idleSweepInterval = time.Second
	idleAfter         = 5 * time.Second
	// batchSize bounds the rows that one transaction handles.
	batchSize = 500
)

// EnqueueTx has a worker for a class of work reconcile the runtimes as soon as tx commits.
func (e *Engine) EnqueueTx(ctx context.Context, tx *storage.Tx, class model.WorkClass, runtimeIDs ...string) error {
	queued, err := tx.Enqueue(runtimeIDs, class, e.config.Lease)
	if err != nil {
		return err
	}
	return e.insertJobs(ctx, tx, queued)
}

// sweep enqueues the runtimes that are due. It is the only timer: for retries, time limits, background
// tasks, and the leases of workers that died.
func (e *Engine) sweep(ctx context.Context) {
	failing := false
	for sleep(ctx, e.untilNextSweep()) {
		err := e.transact(ctx, func(ctx context.Context, tx *storage.Tx) error {
			// In a queue without a backlog, a runtime that is still waiting must have lost its job.
			idle := slices.DeleteFunc(model.WorkClasses(), func(c model.WorkClass) bool { return e.queues[c.Queue()].hasBacklog() })
			due, err := tx.EnqueueDue(batchSize, e.config.Lease, idle)
			if err != nil {
				return err
			}
			return e.insertJobs(ctx, tx, due)
		})
		if err != nil && !failing && ctx.Err() == nil {
			e.config.Logger.Warn("timers are stopped until the database answers", "error", err)
		}
		failing = err != nil
	}
}

func (e *Engine) untilNextSweep() time.Duration {
	if time.Since(*e.workedAt.Load()) > idleAfter {
		return idleSweepInterval
	}
	return sweepInterval
}

// watchSchema says in the log why this replica has stopped working, once a newer one has migrated.
func (e *Engine) watchSchema(ctx context.Context) {
	for sleep(ctx, time.Minute) {
		if outdated, _ := e.store.Outdated(ctx); outdated { // sweep reports a database that is down
			e.config.Logger.Error("a newer release has migrated the database, so this replica serves and does no work; finish the upgrade")
		}
	}
}
