package rollout

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Resume continues a paused or halted rollout. Resuming a halted one accepts its failures, and gives
// it a fresh failure budget.
//
// A paused rollout can halt after the operator has looked at it. With ifPaused, Resume then refuses,
// so that no failure is accepted unseen.
func (s *Service) Resume(ctx context.Context, id string, ifPaused bool, caller model.Caller) error {
	from := []model.RolloutState{model.RolloutPaused, model.RolloutHalted}
	return s.transition(ctx, id, "resumed", caller, from, func(tx *storage.Tx, rollout *model.Rollout) error {
		if rollout.State == model.RolloutHalted {
			if ifPaused {
				return model.Refuse(model.RefusedRolloutHalted,
					"rollout %s has halted, so nothing was changed; look at its failures before you resume it", id)
			}
			tallies, err := tx.Tallies(ctx, false, id)
			if err != nil {
				return err
			}
			rollout.Accepted = tallies[id].Failed
		}
		rollout.State = model.RolloutRunning
		rollout.SetReason("", "")
		return nil
	})
}
