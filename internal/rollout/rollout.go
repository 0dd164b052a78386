// Package rollout upgrades many runtimes: canaries first, then one wave after another. Each upgrade
// is an operator's update, begun in the transaction that marks its runtime as running, so a crash
// neither loses nor repeats one.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Service runs rollouts. Its methods return a *model.RefusalError for a request that they refuse.
type Service struct {
	store    *storage.Store
	plans    *catalog.Registry
	garden   Garden
	upgrader Upgrader
	queue    Queue
	logger   *slog.Logger
	// changed wakes Run before its next tick.
	changed chan struct{}
}

// Options is what a Service needs.
type Options struct {
	Store    *storage.Store
	Plans    *catalog.Registry
	Garden   Garden
	Upgrader Upgrader
	Queue    Queue
	Logger   *slog.Logger
}

// Garden answers from the watch cache, without calling the garden.
type Garden interface {
	Watched(runtimeID, shootName string) (*gardener.Shoot, error)
	Outage() error
}

// Upgrader stores the operation that upgrades one locked instance.
type Upgrader interface {
	Upgrade(context.Context, *storage.Tx, *model.Instance, model.Upgrade, model.Caller) (operationID string, err error)
}

// Queue has workers reconcile runtimes once a transaction has committed.
type Queue interface {
	EnqueueTx(ctx context.Context, tx *storage.Tx, runtimeIDs ...string) error
}

// New returns a Service. It advances no rollout until Run is called.
func New(o Options) *Service {
	return &Service{
		store:    o.Store,
		plans:    o.Plans,
		garden:   o.Garden,
		upgrader: o.Upgrader,
		queue:    o.Queue,
		logger:   o.Logger,
		changed:  make(chan struct{}, 1),
	}
}

// Create starts a rollout for the runtimes that match now, and returns its id.
func (s *Service) Create(ctx context.Context, plan model.RolloutPlan, caller model.Caller) (string, error) {
	draft, err := s.Draft(ctx, plan)
	if err != nil {
		return "", err
	}
	if len(draft.Targets) == 0 {
		return "", model.Refuse(model.RefusedNoRolloutTargets, "no runtime that the selector matches needs this upgrade; a dry run says why")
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

// Pause keeps a running rollout from beginning further upgrades.
func (s *Service) Pause(ctx context.Context, id, reason string, caller model.Caller) error {
	if err := model.CheckNote(reason); err != nil {
		return err
	}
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
			return model.Refuse(model.RefusedRolloutHalted, "rollout %s has halted, so nothing was changed; look at its failures before you resume it", id)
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
	if err := model.CheckNote(reason); err != nil {
		return err
	}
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
			return model.Refuse(model.RefusedNothingToRetry, "no runtime of rollout %s has failed, so there is nothing to retry", id)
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
			return model.Refuse(model.RefusedWrongRolloutState, "rollout %s is %s, so it cannot be %s", id, rollout.State, deed)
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
	return engine.Record(tx, s.logger, nil, model.Event{Caller: caller, Action: model.ActionRollout, Detail: rollout.ID + " " + deed})
}
