package rollout

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Pause stops a running rollout from starting further upgrades.
func (s *Service) Pause(ctx context.Context, id, reason string, caller model.Caller) error {
	if err := model.CheckNote(reason); err != nil {
		return err
	}
	from := []model.RolloutState{model.RolloutRunning}
	return s.transition(ctx, id, "paused", caller, from, func(_ *storage.Tx, rollout *model.Rollout) error {
		rollout.State = model.RolloutPaused
		rollout.SetReason("", reason)
		return nil
	})
}
