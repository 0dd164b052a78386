package steps

import (
	"context"
	"errors"
	"fmt"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/garden"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/process"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// createShoot makes the runtime's Shoot, or adopts the one that an earlier run or attempt made.
type createShoot struct{ Deps }

func (createShoot) Name() string { return "Create_Shoot" }

func (s createShoot) Run(ctx context.Context, task *process.Task) process.Result {
	instance := task.Instance
	wanted, err := shoot.Render(instance, task.Desired())
	if err != nil {
		return process.Fail(err)
	}
	var stored *gardener.Shoot
	if task.Operation.Current().Attempts > 1 || instance.Notes.ShootUID != "" {
		// Admission runs before the garden looks for a twin, so a refusal would not prove that there is none.
		stored, err = s.liveShoot(ctx, instance)
	}
	if stored == nil && (err == nil || errors.Is(err, garden.ErrGone)) {
		stored, err = s.Garden.CreateShoot(ctx, wanted)
	}
	if apierrors.IsAlreadyExists(err) {
		if stored, err = s.liveShoot(ctx, instance); errors.Is(err, garden.ErrGone) {
			// The new name is stored with this result, so before any Shoot is made under it.
			instance.ShootName = model.NewShootName()
			return process.RetryOperation(fmt.Errorf("the Shoot name %s is taken", wanted.Name), retryInterval, retryLimit)
		}
	}
	if err != nil {
		return gardenError(err)
	}
	return s.adopt(ctx, task, stored)
}

func (s createShoot) adopt(ctx context.Context, task *process.Task, stored *gardener.Shoot) process.Result {
	task.Instance.Notes.ShootUID = string(stored.UID)
	if stored.DeletionTimestamp != nil {
		return process.Fail(errDeletedOutside)
	}
	if shoot.GivenUp(stored) {
		var err error
		if stored, err = s.Garden.RetryShoot(ctx, stored); err != nil {
			return gardenError(err)
		}
	}
	task.Operation.Generation = stored.Generation
	return process.Done()
}
