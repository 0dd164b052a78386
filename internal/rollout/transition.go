package rollout

import (
	"context"
	"errors"
	"slices"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// transition locks a rollout, applies an operator's change if the rollout is in one of the given states,
// and records who made it. Action names the change, such as "paused".
func (s *Service) transition(
	ctx context.Context, id, action string, caller model.Caller,
	from []model.RolloutState, change func(*storage.Tx, *model.Rollout) error,
) error {
	if !model.Storable(id) {
		return lookup.RolloutNotFound(id)
	}
	return s.store.Transact(ctx, func(tx *storage.Tx) error {
		rollout, err := tx.LockRollout(id)
		switch {
		case errors.Is(err, storage.ErrNotFound):
			return lookup.RolloutNotFound(id)
		case err != nil:
			return err
		case !slices.Contains(from, rollout.State):
			return model.Refuse(model.RefusedWrongRolloutState,
				"rollout %s is %s, so it cannot be %s", id, rollout.State, action)
		}
		if err := change(tx, rollout); err != nil {
			return err
		}
		if err := tx.SaveRollout(rollout); err != nil {
			return err
		}
		return s.record(tx, rollout, caller, action)
	})
}
