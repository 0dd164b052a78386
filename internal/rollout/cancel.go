package rollout

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Cancel ends a rollout for good. Upgrades that have started run to their end.
func (s *Service) Cancel(ctx context.Context, id, reason string, caller model.Caller) error {
	if err := model.CheckNote(reason); err != nil {
		return err
	}
	from := []model.RolloutState{model.RolloutRunning, model.RolloutPaused, model.RolloutHalted}
	return s.transition(ctx, id, "cancelled", caller, from, func(tx *storage.Tx, rollout *model.Rollout) error {
		rollout.State = model.RolloutCancelled
		rollout.SetReason("", reason)
		return tx.MoveTargetsWithReason(id, model.TargetPending, model.TargetSkipped,
			causeCancelled.reason, causeCancelled.message)
	})
}
