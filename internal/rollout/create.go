package rollout

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Create starts a rollout for the runtimes that match now, and returns its id.
func (s *Service) Create(ctx context.Context, plan model.RolloutPlan, caller model.Caller) (string, error) {
	if err := s.checkSchema(ctx); err != nil {
		return "", err
	}
	draft, err := s.Draft(ctx, plan)
	if err != nil {
		return "", err
	}
	if len(draft.Targets) == 0 {
		return "", model.Refuse(model.RefusedNoRolloutTargets,
			"no runtime that the selector matches needs this upgrade; a dry run says why")
	}
	rollout := &model.Rollout{ID: model.NewID(), State: model.RolloutRunning, Plan: draft.Plan, CreatedBy: caller.User}
	for _, target := range draft.Targets {
		target.RolloutID = rollout.ID
	}
	return rollout.ID, s.store.Transact(ctx, func(tx *storage.Tx) error {
		rollout.CreatedAt = tx.Now
		if err := tx.CreateRollout(rollout, draft.Targets); err != nil {
			return err
		}
		return s.record(tx, rollout, caller, fmt.Sprintf("created for %d runtimes", len(draft.Targets)))
	})
}
