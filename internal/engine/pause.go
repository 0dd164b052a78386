package engine

import (
	"context"
	"time"
)

// pauseCheck is how often a replica reads the pause, to mention it in descriptions. Workers do not
// depend on that: while work is paused, the database grants no lease.
const pauseCheck = 2 * time.Second

// Paused reports whether an operator had paused all work when this replica last looked.
func (e *Engine) Paused() bool { return e.paused.Load() }

// CheckPause reads the pause now. If the database does not answer, the last known state stays.
func (e *Engine) CheckPause(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pauseCheck)
	defer cancel()
	if state, err := e.store.Pause(ctx); err == nil {
		e.paused.Store(state.Since != nil)
	}
}

func (e *Engine) watchPause(ctx context.Context) {
	e.CheckPause(ctx)
	for sleep(ctx, pauseCheck) {
		e.CheckPause(ctx)
	}
}
