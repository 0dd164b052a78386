package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Pause keeps every replica's workers from beginning a step. Requests are still accepted.
func (s *Service) Pause(ctx context.Context, reason string, caller model.Caller) error {
	if err := model.CheckNote(reason); err != nil {
		return err
	}
	return s.setPaused(ctx, caller, model.ActionPause, reason, func(tx *storage.Tx) (bool, error) { return tx.BeginPause(caller.User, reason) })
}

// Resume ends a pause.
func (s *Service) Resume(ctx context.Context, caller model.Caller) error {
	return s.setPaused(ctx, caller, model.ActionResume, "", (*storage.Tx).EndPause)
}

func (s *Service) setPaused(ctx context.Context, caller model.Caller, action model.Action, reason string, flip func(*storage.Tx) (bool, error)) error {
	defer s.engine.CheckPause(ctx)
	return s.transact(ctx, func(tx *storage.Tx) error {
		if flipped, err := flip(tx); err != nil || !flipped {
			return err
		}
		return s.recordTx(tx, nil, caller, action, reason)
	})
}
