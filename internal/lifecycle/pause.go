package lifecycle

import (
	"context"
	"strings"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Pause stops the workers of every replica from starting steps. Requests are still accepted.
// During a pause, it changes only whether that spares essential work.
func (s *Service) Pause(ctx context.Context, reason string, spareEssentials bool, caller model.Caller) error {
	if err := model.CheckNote(reason); err != nil {
		return err
	}
	detail := reason
	if spareEssentials {
		detail = strings.TrimSpace(reason + " (essential work is spared)")
	}
	return s.setPaused(ctx, caller, model.ActionPause, detail, func(tx *storage.Tx) (bool, error) {
		return tx.SetPause(model.Pause{PausedBy: caller.User, Reason: reason, SparesEssentials: spareEssentials})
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
