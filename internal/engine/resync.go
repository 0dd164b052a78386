package engine

import (
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// EnqueueBusy enqueues every runtime that has an unfinished operation.
func (e *Engine) EnqueueBusy() { e.enqueueBusy.raise() }

// EnqueueRetrying enqueues every runtime that has a step which is retried in the background.
func (e *Engine) EnqueueRetrying() { e.enqueueRetrying.raise() }

// Resync enqueues every runtime that has an unfinished operation, or a background task that is due.
// It catches up with what happened while no watch was running. It does not read tombstones: they have
// timers for their retries, and a watch reports their leftovers with EnqueueIfDeleting.
func (e *Engine) Resync() { e.resync.raise() }

func (e *Engine) runResyncs(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.enqueueBusy:
			e.retryTx(ctx, e.enqueueBusyRuntimes)
		case <-e.enqueueRetrying:
			e.enqueueRetryingRuntimes(ctx)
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

func (e *Engine) enqueueRetryingRuntimes(ctx context.Context) {
	var ids []string
	e.retryTx(ctx, func(_ context.Context, tx *storage.Tx) (err error) {
		ids, err = tx.RetryingRuntimes()
		return err
	})
	e.enqueueBackground(ctx, ids)
}

func (e *Engine) enqueueDueRuntimes(ctx context.Context) {
	for after, more := "", true; more && ctx.Err() == nil; {
		var read, due []string
		e.retryTx(ctx, func(ctx context.Context, tx *storage.Tx) error {
			read, due = nil, nil
			return tx.EachInstance(ctx, storage.Page{After: after, Size: batchSize}, func(instance *model.Instance) {
				read = append(read, instance.RuntimeID)
				// A task that has only just become necessary has no timer yet, even if it is not quite due.
				dueSoon := func(task BackgroundTask) bool { return e.isDue(task, instance, tx.Now, tx.Now.Add(time.Minute)) }
				if slices.ContainsFunc(e.config.BackgroundTasks, dueSoon) {
					due = append(due, instance.RuntimeID)
				}
			})
		})
		e.enqueueBackground(ctx, due)
		more = len(read) == batchSize
		if more {
			after = read[len(read)-1]
		}
	}
}

func (e *Engine) enqueueBackground(ctx context.Context, runtimeIDs []string) {
	for ids := range slices.Chunk(runtimeIDs, batchSize) {
		e.retryTx(ctx, func(ctx context.Context, tx *storage.Tx) error {
			return e.EnqueueTx(ctx, tx, model.WorkBackground, ids...)
		})
	}
}
