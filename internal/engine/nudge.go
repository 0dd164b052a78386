package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/storage"
)

// gather is how long nudges are collected after a delivery, so that a busy garden costs few transactions.
const gather = 10 * time.Millisecond

// nudges is what watches have asked for and the database has not been told yet.
type nudges struct {
	mu sync.Mutex
	// ids is false for a runtime that is to be woken only if it is leaving.
	ids map[string]bool
	// Each of these holds at most one pending request.
	arrived, busy, survey chan struct{}
}

func newNudges() *nudges {
	return &nudges{ids: map[string]bool{}, arrived: make(chan struct{}, 1), busy: make(chan struct{}, 1), survey: make(chan struct{}, 1)}
}

func request(pending chan struct{}) {
	select {
	case pending <- struct{}{}:
	default:
	}
}

// Enqueue is Wake for a watch: it returns at once, ignores ids that the database does not know,
// and keeps trying while the database is down.
func (e *Engine) Enqueue(runtimeID string) { e.nudges.add(runtimeID, true) }

// EnqueueAfterCommit nudges runtimes once tx has committed, since to wake them within it would take their
// locks out of order. Their own timers make up for a crash in between.
func (e *Engine) EnqueueAfterCommit(tx *storage.Tx, runtimeIDs []string) {
	tx.AfterCommit(func() {
		for _, id := range runtimeIDs {
			e.Enqueue(id)
		}
	})
}

// EnqueueIfDeleting is Enqueue for an object that has just been made. That is news only to a runtime that is
// deleted or being deleted.
func (e *Engine) EnqueueIfDeleting(runtimeID string) { e.nudges.add(runtimeID, false) }

func (n *nudges) add(runtimeID string, always bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ids[runtimeID] = n.ids[runtimeID] || always
	request(n.arrived)
}

func (n *nudges) take() (always, ifLeaving []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, is := range n.ids {
		if is {
			always = append(always, id)
		} else {
			ifLeaving = append(ifLeaving, id)
		}
	}
	clear(n.ids)
	return always, ifLeaving
}

// EnqueueBusy nudges every runtime that has an unfinished operation.
func (e *Engine) EnqueueBusy() { request(e.nudges.busy) }

// Resync nudges every runtime that has an operation or a chore outstanding. It makes up for what
// happened while no watch was running.
func (e *Engine) Resync() { request(e.nudges.survey) }

func (e *Engine) deliverNudges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.nudges.arrived:
		}
		always, ifLeaving := e.nudges.take()
		for ids := range slices.Chunk(ifLeaving, batch) {
			e.insist(ctx, func(_ context.Context, tx *storage.Tx) error {
				leaving, err := tx.DeletingOrDeleted(ids)
				always = append(always, leaving...)
				return err
			})
		}
		for ids := range slices.Chunk(always, batch) {
			e.insist(ctx, func(ctx context.Context, tx *storage.Tx) error { return e.EnqueueTx(ctx, tx, ids...) })
		}
		sleep(ctx, gather)
	}
}

func (e *Engine) takeSurveys(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.nudges.busy:
			e.insist(ctx, e.nudgeBusy)
		case <-e.nudges.survey:
			e.insist(ctx, e.nudgeBusy)
			for page := (storage.Page{Size: batch, Deleted: true}); page.Size > 0 && ctx.Err() == nil; {
				e.insist(ctx, func(ctx context.Context, tx *storage.Tx) error { return e.nudgeChores(ctx, tx, &page) })
			}
		}
	}
}

func (e *Engine) nudgeBusy(_ context.Context, tx *storage.Tx) error {
	ids, err := tx.BusyRuntimes()
	for _, id := range ids {
		e.Enqueue(id)
	}
	return err
}

// nudgeChores looks through one page and turns to the next, whose size is zero after the last.
func (e *Engine) nudgeChores(ctx context.Context, tx *storage.Tx, page *storage.Page) error {
	instances, err := tx.Instances(ctx, *page)
	if err == nil && len(instances) < page.Size {
		page.Size = 0
	}
	for _, instance := range instances {
		// A chore that is due soon may have become so unseen, and have no timer yet.
		soon := func(c BackgroundTask) bool { return c.pending(instance, tx.Now.Add(time.Minute)) }
		if slices.ContainsFunc(e.config.BackgroundTasks(instance, tx.Now), soon) {
			e.Enqueue(instance.RuntimeID)
		}
		page.After = instance.RuntimeID
	}
	return err
}

// insist repeats a transaction until it commits or ctx ends.
func (e *Engine) insist(ctx context.Context, work func(context.Context, *storage.Tx) error) {
	for e.transact(ctx, work) != nil {
		if !sleep(ctx, time.Second) {
			return
		}
	}
}
