package rollout

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Retry makes the failed targets pending again, and continues the rollout. They keep their waves,
// so they run before any target of a later wave.
func (s *Service) Retry(ctx context.Context, id string, caller model.Caller) error {
	from := []model.RolloutState{model.RolloutRunning, model.RolloutPaused, model.RolloutHalted, model.RolloutFinished}
	return s.transition(ctx, id, "retried", caller, from, func(tx *storage.Tx, rollout *model.Rollout) error {
		failed, err := tx.Targets(ctx, id, model.TargetFailed, 1)
		if err != nil {
			return err
		}
		if len(failed) == 0 {
			return model.Refuse(model.RefusedNothingToRetry,
				"no runtime of rollout %s has failed, so there is nothing to retry", id)
		}
		rollout.State = model.RolloutRunning
		rollout.SetReason("", "")
		rollout.Accepted = 0
		rollout.FinishedAt = nil
		return tx.MoveTargets(id, model.TargetFailed, model.TargetPending, "")
	})
}
