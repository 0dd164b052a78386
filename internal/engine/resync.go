package engine

import (
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/storage"
)

// EnqueueBusy enqueues every runtime that has an unfinished operation.
func (e *Engine) EnqueueBusy() { e.enqueueBusy.raise() }

// Resync enqueues every runtime that has an unfinished operation, or a background task that is due.
// It catches up with what happened while no watch was running.
func (e *Engine) Resync() { e.resync.raise() }

func (e *Engine) runResyncs(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.enqueueBusy:
			e.retryTx(ctx, e.enqueueBusyRuntimes)
		case <-e.resync:
			e.retryTx(ctx, e.enqueueBusyRuntimes)
			e.enqueueDueRuntimes(ctx)
		}
	}
}

func (e *Engine) enqueueBusyRuntimes(_ context.Context, tx *storage.Tx) error {
	ids, err := tx.BusyRuntimes()
	for _, id := range ids {
		e.Enqueue(id)
	}
	return err
}

func (e *Engine) enqueueDueRuntimes(ctx context.Context) {
	page := storage.Page{Size: batchSize, Deleted: true}
	for more := true; more && ctx.Err() == nil; {
		e.retryTx(ctx, func(ctx context.Context, tx *storage.Tx) error {
			instances, err := tx.Instances(ctx, page)
			if err != nil {
				return err
			}
			more = len(instances) == page.Size
			for _, instance := range instances {
				// A task that has only just become necessary has no timer yet, even if it is not quite due.
				dueSoon := func(task BackgroundTask) bool { return e.isDue(task, instance, tx.Now, tx.Now.Add(time.Minute)) }
				if slices.ContainsFunc(e.config.BackgroundTasks, dueSoon) {
					e.Enqueue(instance.RuntimeID)
				}
				page.After = instance.RuntimeID
			}
			return nil
		})
	}
}
