package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Pause stops the workers of every replica from starting steps. Requests are still accepted.
// Pausing twice is not an error.
func (s *Service) Pause(ctx context.Context, reason string, caller model.Caller) error {
	if err := model.CheckNote(reason); err != nil {
		return err
	}
	return s.setPaused(ctx, caller, model.ActionPause, reason, func(tx *storage.Tx) (bool, error) {
		return tx.BeginPause(caller.User, reason)
	})
}

// Resume ends a pause.
func (s *Service) Resume(ctx context.Context, caller model.Caller) error {
	return s.setPaused(ctx, caller, model.ActionResume, "", (*storage.Tx).EndPause)
}

// setPaused applies a change to the pause, and records an event if anything changed.
func (s *Service) setPaused(
	ctx context.Context, caller model.Caller, action model.Action, reason string, apply func(*storage.Tx) (bool, error),
) error {
	defer s.engine.CheckPause(ctx)
	return s.transact(ctx, func(tx *storage.Tx) error {
		changed, err := apply(tx)
		if err != nil || !changed {
			return err
		}
		return s.recordTx(tx, nil, caller, action, reason)
	})
}
