package engine

import (
	"context"
	"time"
)

// pauseCheck is how soon a replica's descriptions tell of a pause that began through another.
// Workers need no such notice: the database refuses them their leases.
const pauseCheck = 2 * time.Second

// Paused reports whether an operator had paused all work when this replica last looked.
func (e *Engine) Paused() bool { return e.paused.Load() }

// CheckPause looks now. While the database does not answer, the last word stands.
func (e *Engine) CheckPause(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pauseCheck)
	defer cancel()
	if state, err := e.store.Pause(ctx); err == nil {
		e.paused.Store(state.Since != nil)
	}
}

func (e *Engine) watchPause(ctx context.Context) {
	for going := true; going; going = sleep(ctx, pauseCheck) {
		e.CheckPause(ctx)
	}
}
