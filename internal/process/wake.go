package process

import (
	"context"
	"maps"
	"slices"
	"sync"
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

// Wake has a worker look at runtimes as soon as tx commits.
func (e *Engine) Wake(ctx context.Context, tx *storage.Tx, runtimeIDs ...string) error {
	woken, err := tx.Wake(runtimeIDs, e.config.Lease)
	if err != nil {
		return err
	}
	return e.enqueue(ctx, tx, woken...)
}

func (e *Engine) enqueue(ctx context.Context, tx *storage.Tx, runtimeIDs ...string) error {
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
	for pause(ctx, tick) {
		err := e.transact(ctx, func(ctx context.Context, tx *storage.Tx) error {
			due, err := tx.WakeDue(batch, e.config.Lease)
			if err != nil {
				return err
			}
			return e.enqueue(ctx, tx, due...)
		})
		if err != nil && !failing && ctx.Err() == nil {
			e.config.Logger.Warn("timers are stopped until the database answers", "error", err)
		}
		failing = err != nil
	}
}

// Nudge is Wake for a watch: it returns at once, ignores ids that the database does not know,
// and keeps trying while the database is down.
func (e *Engine) Nudge(runtimeID string) { e.nudges.add(runtimeID) }

func (e *Engine) deliverNudges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.nudges.arrived:
		}
		for ids := range slices.Chunk(e.nudges.takeAll(), batch) {
			wake := func(ctx context.Context, tx *storage.Tx) error { return e.Wake(ctx, tx, ids...) }
			for e.transact(ctx, wake) != nil {
				if !pause(ctx, tick) {
					return
				}
			}
		}
	}
}

// Survey nudges every runtime that has an operation or a chore outstanding. It makes up for what
// happened while no watch was running.
func (e *Engine) Survey(ctx context.Context) {
	page := storage.Page{Size: batch, Deleted: true}
	for {
		instances, err := e.store.Instances(ctx, page)
		if err != nil && pause(ctx, time.Second) {
			continue
		}
		if len(instances) == 0 {
			return
		}
		for _, instance := range instances {
			if instance.Busy() || e.hasChores(instance, time.Now()) {
				e.Nudge(instance.RuntimeID)
			}
			page.After = instance.RuntimeID
		}
	}
}

func (e *Engine) hasChores(instance *model.Instance, now time.Time) bool {
	return slices.ContainsFunc(e.config.Upkeep(instance, now), func(c Chore) bool { return c.pending(instance, now) })
}

// transact bounds a transaction in time, so that a database that hangs is tried afresh.
func (e *Engine) transact(ctx context.Context, work func(context.Context, *storage.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return e.store.Transact(ctx, func(tx *storage.Tx) error { return work(ctx, tx) })
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// nudges is the set of runtimes that wait to be woken.
type nudges struct {
	mu      sync.Mutex
	ids     map[string]struct{}
	arrived chan struct{}
}

func newNudges() *nudges {
	return &nudges{ids: map[string]struct{}{}, arrived: make(chan struct{}, 1)}
}

func (n *nudges) add(id string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ids[id] = struct{}{}
	select {
	case n.arrived <- struct{}{}:
	default:
	}
}

func (n *nudges) takeAll() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	ids := slices.Collect(maps.Keys(n.ids))
	clear(n.ids)
	return ids
}
