// Package rollout upgrades many runtimes: canaries first, then one wave after another. Each upgrade
// is an operator's update, begun in the transaction that marks its runtime as running, so a crash
// neither loses nor repeats one.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Service runs rollouts. Its methods return a *lifecycle.RefusalError for a request that is at fault.
type Service struct {
	Lifecycle *lifecycle.Service
	Garden    *garden.Client
	// changed cuts the driver's sleep short.
	changed chan struct{}
}

// New returns a service that advances no rollout until it is Run.
func New(service *lifecycle.Service, client *garden.Client) *Service {
	return &Service{Lifecycle: service, Garden: client, changed: make(chan struct{}, 1)}
}

// NotFound is the refusal of an id that names no rollout.
func NotFound(id string) error {
	return lifecycle.Refuse(lifecycle.NotFound, "there is no rollout %q; `trellis rollouts list` shows them", id)
}

// Create stores a draft's rollout, which then begins, and returns its id.
func (s *Service) Create(ctx context.Context, draft Draft, caller model.Caller) (string, error) {
	if len(draft.Targets) == 0 {
		return "", lifecycle.Refuse(lifecycle.Impossible, "no runtime that the selector matches needs this upgrade; a dry run says why")
	}
	rollout := &model.Rollout{ID: model.NewID(), State: model.RolloutRunning, Plan: draft.Plan, CreatedBy: caller.User}
	for _, target := range draft.Targets {
		target.RolloutID = rollout.ID
	}
	return rollout.ID, s.Lifecycle.Store.Transact(ctx, func(tx *storage.Tx) error {
		rollout.CreatedAt = tx.Now
		if err := tx.CreateRollout(rollout, draft.Targets); err != nil {
			return err
		}
		return s.record(tx, rollout, caller, fmt.Sprintf("created for %d runtimes", len(draft.Targets)))
	})
}

// Pause keeps a running rollout from beginning further upgrades.
func (s *Service) Pause(ctx context.Context, id, reason string, caller model.Caller) error {
	return s.steer(ctx, id, "paused", caller, []model.RolloutState{model.RolloutRunning}, func(_ *storage.Tx, rollout *model.Rollout) error {
		rollout.State, rollout.Reason = model.RolloutPaused, reason
		return nil
	})
}

// Resume lets a paused rollout go on, or a halted one in spite of its failures and with a fresh budget.
// A paused one can halt after its operator has looked; ifPaused then keeps it so.
func (s *Service) Resume(ctx context.Context, id string, ifPaused bool, caller model.Caller) error {
	return s.steer(ctx, id, "resumed", caller, []model.RolloutState{model.RolloutPaused, model.RolloutHalted}, func(tx *storage.Tx, rollout *model.Rollout) error {
		if ifPaused && rollout.State == model.RolloutHalted {
			return lifecycle.Refuse(lifecycle.Busy, "rollout %s has halted, so nothing was changed; look at its failures before you resume it", id)
		}
		tallies, err := tx.Tallies(ctx, false, id)
		if rollout.State == model.RolloutHalted {
			rollout.Accepted = tallies[id].Failed
		}
		rollout.State, rollout.Reason = model.RolloutRunning, ""
		return err
	})
}

// Cancel ends a rollout for good. Upgrades that have begun run to their end.
func (s *Service) Cancel(ctx context.Context, id, reason string, caller model.Caller) error {
	open := []model.RolloutState{model.RolloutRunning, model.RolloutPaused, model.RolloutHalted}
	return s.steer(ctx, id, "cancelled", caller, open, func(tx *storage.Tx, rollout *model.Rollout) error {
		rollout.State, rollout.Reason = model.RolloutCancelled, reason
		return tx.MoveTargets(id, model.TargetPending, model.TargetSkipped, cancelled)
	})
}

const cancelled = "the rollout was cancelled"

// Retry gives each failed runtime another turn, before any of a later wave, and lets the rollout go on.
func (s *Service) Retry(ctx context.Context, id string, caller model.Caller) error {
	from := []model.RolloutState{model.RolloutRunning, model.RolloutPaused, model.RolloutHalted, model.RolloutFinished}
	return s.steer(ctx, id, "retried", caller, from, func(tx *storage.Tx, rollout *model.Rollout) error {
		failed, err := tx.Targets(ctx, id, model.TargetFailed, 1)
		if err != nil {
			return err
		}
		if len(failed) == 0 {
			return lifecycle.Refuse(lifecycle.Impossible, "no runtime of rollout %s has failed, so there is nothing to retry", id)
		}
		rollout.State, rollout.Reason, rollout.Accepted, rollout.FinishedAt = model.RolloutRunning, "", 0, nil
		return tx.MoveTargets(id, model.TargetFailed, model.TargetPending, "")
	})
}

// steer changes a rollout that is in one of the given states, and records who did.
func (s *Service) steer(
	ctx context.Context, id, deed string, caller model.Caller, from []model.RolloutState, change func(*storage.Tx, *model.Rollout) error,
) error {
	if !model.Storable(id) {
		return NotFound(id)
	}
	return s.Lifecycle.Store.Transact(ctx, func(tx *storage.Tx) error {
		rollout, err := tx.LockRollout(id)
		switch {
		case errors.Is(err, storage.ErrNotFound):
			return NotFound(id)
		case err != nil:
			return err
		case !slices.Contains(from, rollout.State):
			return lifecycle.Refuse(lifecycle.Impossible, "rollout %s is %s, so it cannot be %s", id, rollout.State, deed)
		}
		if err := change(tx, rollout); err != nil {
			return err
		}
		if err := tx.SaveRollout(rollout); err != nil {
			return err
		}
		return s.record(tx, rollout, caller, deed)
	})
}

func (s *Service) record(tx *storage.Tx, rollout *model.Rollout, caller model.Caller, deed string) error {
	tx.AfterCommit(func() {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	})
	if rollout.Reason != "" {
		deed += ": " + rollout.Reason
	}
	return s.Lifecycle.RecordIn(tx, nil, caller, model.ActionRollout, rollout.ID+" "+deed)
}
