package steps

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// rotationCaller is who events name when a credentials rotation ends a binding.
var rotationCaller = model.Caller{Origin: model.Broker, User: "credentials rotation"}

// endBindings ends the bindings whose CA or signing key Gardener has dropped, as if they had expired.
// Revoke_Bindings then removes them. It runs only in the background, and reads only the watch.
type endBindings struct{ Deps }

func (endBindings) Name() string { return "End_Bindings" }

func (endBindings) Essential() {}

func (s endBindings) Schedule(instance *model.Instance, now time.Time) engine.Schedule {
	if instance.BindingsDueAt == nil {
		return engine.NotNeeded()
	}
	return whileInUse(instance, engine.NowIf(instance.Status.Details.OldestValidKeys.Predates(s.oldestValid(instance)), now))
}

func (s endBindings) oldestValid(instance *model.Instance) model.KeyEpoch {
	if watched, _ := s.Garden.Watched(instance.RuntimeID, instance.ShootName); watched != nil {
		return shoot.OldestValidKeys(watched)
	}
	return instance.Status.Details.OldestValidKeys
}

func (s endBindings) Run(_ context.Context, task *engine.Task) engine.Result {
	oldestValid := s.oldestValid(task.Instance)
	return engine.Decide(func(ctx context.Context, tx *engine.Tx, instance *model.Instance) (engine.Result, error) {
		bindings, err := tx.Bindings(ctx, instance.RuntimeID)
		if err != nil {
			return engine.Result{}, err
		}
		for _, binding := range bindings {
			if binding.State != model.Active || !binding.Live(tx.Now) || !binding.ReliesOnKeysBefore(oldestValid) {
				continue
			}
			binding.EndsAt = tx.Now
			if err := tx.SaveBinding(instance, binding); err != nil {
				return engine.Result{}, err
			}
			event := model.Event{Caller: rotationCaller, Action: model.ActionUnbind, Detail: binding.ID}
			if err := engine.Record(tx.Tx, s.Logger, instance, event); err != nil {
				return engine.Result{}, err
			}
		}
		instance.KeysDropped(oldestValid)
		return engine.Done(), nil
	})
}
