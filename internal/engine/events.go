package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/storage"
)

// flushPause is how long events are collected after a flush, so that a busy garden costs few transactions.
const flushPause = 10 * time.Millisecond

// signal holds at most one pending request.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// eventBuffer collects the runtimes that watches have asked to enqueue, until they are flushed to the database.
type eventBuffer struct {
	mu sync.Mutex
	// always is false for a runtime that is to be enqueued only if it is deleted or being deleted.
	always  map[string]bool
	arrived signal
}

// Enqueue is EnqueueTx for a watch, in the class of the runtime's operation if it has one. It returns at once,
// ignores ids that the database does not know, and keeps trying while the database is down.
func (e *Engine) Enqueue(runtimeID string) { e.events.add(runtimeID, true) }

// EnqueueIfDeleting is Enqueue for an object that has just been created. That matters only to a
// runtime that is deleted or being deleted.
func (e *Engine) EnqueueIfDeleting(runtimeID string) { e.events.add(runtimeID, false) }

// EnqueueAfterCommit enqueues other runtimes once tx has committed. Doing that inside tx would lock
// them out of order. If the process dies in between, their own timers enqueue them later.
func (e *Engine) EnqueueAfterCommit(tx *storage.Tx, runtimeIDs []string) {
	tx.AfterCommit(func() {
		for _, id := range runtimeIDs {
			e.Enqueue(id)
		}
	})
}

func (b *eventBuffer) add(runtimeID string, always bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.always[runtimeID] = b.always[runtimeID] || always
	b.arrived.raise()
}

func (b *eventBuffer) drain() (always, ifDeleting []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, unconditional := range b.always {
		if unconditional {
			always = append(always, id)
		} else {
			ifDeleting = append(ifDeleting, id)
		}
	}
	clear(b.always)
	return always, ifDeleting
}

func (e *Engine) flushEvents(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.events.arrived:
		}
		always, ifDeleting := e.events.drain()
		for ids := range slices.Chunk(ifDeleting, batchSize) {
			e.retryTx(ctx, func(_ context.Context, tx *storage.Tx) error {
				deleting, err := tx.DeletingOrDeleted(ids)
				always = append(always, deleting...)
				return err
			})
		}
		for ids := range slices.Chunk(always, batchSize) {
			e.retryTx(ctx, func(ctx context.Context, tx *storage.Tx) error {
				queued, err := tx.EnqueueForEvent(ids, e.config.Lease)
				if err != nil {
					return err
				}
				return e.insertJobs(ctx, tx, queued)
			})
		}
		sleep(ctx, flushPause)
	}
}
