package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// rerunAfter is how long a hibernation that Gardener has given up on rests before it is asked for again.
const rerunAfter = 30 * time.Minute

// syncHibernation keeps a suspended or expired cluster asleep, whoever wakes it, and afterwards gives
// it back to its customer's wishes. It is upkeep's alone, so a refusal stays owed, and in the operator's sight.
type syncHibernation struct{ Deps }

func (syncHibernation) Name() string { return "Sync_Hibernation" }

func (s syncHibernation) Run(ctx context.Context, task *engine.Task) engine.Result {
	instance := task.Instance
	if !s.due(instance) {
		return engine.Done()
	}
	held := instance.OnHold()
	instance.Status.Details.Held = true
	if err := s.sync(ctx, instance); err != nil && !errors.Is(err, garden.ErrGone) {
		doing := "waking the cluster"
		if held {
			doing = "hibernating the " + instance.Hold() + " cluster"
		}
		return engine.RetryOperation(fmt.Errorf("%s: %w", doing, err), retryInterval, retryLimit)
	}
	instance.Status.Details.Held = held
	return engine.Done()
}

func (s syncHibernation) sync(ctx context.Context, instance *model.Instance) error {
	live, stored, err := s.Garden.StoredShootOf(ctx, instance)
	if err != nil {
		return err
	}
	updated, err := shoot.Update(live, instance, instance.Config, model.HibernationFields())
	switch {
	case err != nil:
	case len(shoot.Diff(live, updated)) > 0:
		_, err = s.write(ctx, stored, live, updated)
	case instance.OnHold() && sleepless(live):
		if time.Since(live.Status.LastOperation.LastUpdateTime.Time) > rerunAfter {
			_, err = s.Garden.Rerun(ctx, live)
		}
		err = cmp.Or(err, errors.New(shoot.HealthProblem(live)))
	}
	return err
}

// sleepless reports whether Gardener has given up on a Shoot that is still awake.
func sleepless(live *gardener.Shoot) bool { return !live.Status.IsHibernated && shoot.GivenUp(live) }

func (s syncHibernation) due(instance *model.Instance) bool {
	if held := instance.OnHold(); !held || !instance.Status.Details.Held {
		return held != instance.Status.Details.Held
	}
	watched, _ := s.Garden.Watched(instance.RuntimeID, instance.ShootName)
	return watched != nil && (shoot.Restless(watched) || sleepless(watched))
}
