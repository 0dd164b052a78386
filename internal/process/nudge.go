package process

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/storage"
)

// nudges is what watches have asked for and the database has not been told yet.
type nudges struct {
	mu  sync.Mutex
	ids map[string]struct{}
	// Each of these holds at most one pending request.
	arrived, busy, survey chan struct{}
}

func newNudges() *nudges {
	return &nudges{ids: map[string]struct{}{}, arrived: make(chan struct{}, 1), busy: make(chan struct{}, 1), survey: make(chan struct{}, 1)}
}

func request(pending chan struct{}) {
	select {
	case pending <- struct{}{}:
	default:
	}
}

// Nudge is Wake for a watch: it returns at once, ignores ids that the database does not know,
// and keeps trying while the database is down.
func (e *Engine) Nudge(runtimeID string) {
	e.nudges.mu.Lock()
	defer e.nudges.mu.Unlock()
	e.nudges.ids[runtimeID] = struct{}{}
	request(e.nudges.arrived)
}

// NudgeBusy nudges every runtime that has an unfinished operation.
func (e *Engine) NudgeBusy() { request(e.nudges.busy) }

// Survey nudges every runtime that has an operation or a chore outstanding. It makes up for what
// happened while no watch was running.
func (e *Engine) Survey() { request(e.nudges.survey) }

func (e *Engine) deliverNudges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.nudges.arrived:
		}
		e.nudges.mu.Lock()
		all := slices.Collect(maps.Keys(e.nudges.ids))
		clear(e.nudges.ids)
		e.nudges.mu.Unlock()
		for ids := range slices.Chunk(all, batch) {
			e.insist(ctx, func(ctx context.Context, tx *storage.Tx) error { return e.Wake(ctx, tx, ids...) })
		}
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
		e.Nudge(id)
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
		soon := func(c Chore) bool { return c.pending(instance, tx.Now.Add(time.Minute)) }
		if slices.ContainsFunc(e.config.Upkeep(instance, tx.Now), soon) {
			e.Nudge(instance.RuntimeID)
		}
		page.After = instance.RuntimeID
	}
	return err
}

// insist repeats a transaction until it commits or ctx ends.
func (e *Engine) insist(ctx context.Context, work func(context.Context, *storage.Tx) error) {
	for e.transact(ctx, work) != nil {
		if !pause(ctx, time.Second) {
			return
		}
	}
}
