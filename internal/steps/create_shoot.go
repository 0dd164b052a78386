package steps

import (
	"context"
	"errors"
	"fmt"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// createShoot makes the runtime's Shoot, or adopts the one that an earlier run or attempt made.
type createShoot struct{ Deps }

func (createShoot) Name() string { return "Create_Shoot" }

func (s createShoot) Run(ctx context.Context, task *engine.Task) engine.Result {
	instance := task.Instance
	instance.Status.Details.Kyma = instance.Status.Details.Kyma || task.Desired().Spec.Kyma != nil
	wanted, err := shoot.Render(instance, task.Desired())
	if err != nil {
		return engine.Fail(err)
	}
	var stored *gardener.Shoot
	if task.Operation.Current().Attempts > 1 || instance.Status.Details.ShootUID != "" {
		// Admission runs before the garden looks for a twin, so a refusal would not prove that there is none.
		stored, err = s.Garden.ShootOf(ctx, instance)
	}
	if stored == nil && (err == nil || errors.Is(err, garden.ErrGone)) {
		if err = s.putOIDC(ctx, task); err == nil {
			stored, err = s.Garden.CreateShoot(ctx, wanted)
		}
	}
	if apierrors.IsAlreadyExists(err) {
		if stored, err = s.Garden.ShootOf(ctx, instance); errors.Is(err, garden.ErrGone) {
			return s.rename(ctx, task)
		}
	}
	if err != nil {
		return gardenError(err)
	}
	return s.adopt(ctx, task, stored)
}

// rename chooses another name. It is stored with the result, so before any Shoot is made under it.
func (s createShoot) rename(ctx context.Context, task *engine.Task) engine.Result {
	if err := s.deleteOIDC(ctx, task); err != nil {
		return gardenError(err)
	}
	taken := task.Instance.ShootName
	task.Instance.ShootName = model.NewShootName()
	return engine.RetryOperation(fmt.Errorf("the Shoot name %s is taken", taken), retryInterval, retryLimit)
}

func (s createShoot) adopt(ctx context.Context, task *engine.Task, stored *gardener.Shoot) engine.Result {
	task.Instance.Status.Details.ShootUID = string(stored.UID)
	if stored.DeletionTimestamp != nil {
		return engine.Fail(errDeletedOutside)
	}
	if shoot.GivenUp(stored) {
		var err error
		if stored, err = s.Garden.Rerun(ctx, stored); err != nil {
			return gardenError(err)
		}
	}
	task.Operation.Generation = stored.Generation
	return engine.Done()
}
