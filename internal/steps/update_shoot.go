package steps

import (
	"context"
	"errors"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// updateShoot sets the fields that the request names on the live Shoot, and has Gardener act on
// them even if the Shoot holds them already.
type updateShoot struct{ Deps }

func (updateShoot) Name() string { return "Update_Shoot" }

func (s updateShoot) Run(ctx context.Context, task *engine.Task) engine.Result {
	task.Instance.Status.Details.MarkDirty(task.Operation.UpdateMask)
	task.Instance.Status.Details.Kyma = task.Instance.Status.Details.Kyma || task.Desired().Spec.Kyma != nil
	held, named := task.Instance.OnHold(), task.Operation.UpdateMask
	task.Instance.Status.Details.Held = task.Instance.Status.Details.Held || held
	result := s.patchShoot(ctx, task, named)
	if result.IsDone() && slices.Contains(named, model.FieldHibernated) && slices.Contains(named, model.FieldSchedules) {
		task.Instance.Status.Details.Held = held
	}
	return result
}

// conflicts is how often a patch is made afresh at once. A busy gardenlet writes every few seconds.
const conflicts = 5

func (d Deps) patchShoot(ctx context.Context, task *engine.Task, named []model.Field) engine.Result {
	for try := 1; ; try++ {
		live, stored, err := d.Garden.StoredShootOf(ctx, task.Instance)
		switch {
		case err != nil:
			return lostOr(task, err)
		case live.DeletionTimestamp != nil:
			return lostOr(task, errDeletedOutside)
		case shoot.Migrating(live):
			return d.awaitMigration(ctx, task, live)
		}
		updated, err := shoot.Update(live, task.Instance, task.Desired(), named)
		if err != nil {
			return engine.Fail(err)
		}
		if slices.Contains(named, model.FieldOIDC) {
			err = d.putOIDC(ctx, task)
		}
		if err == nil {
			updated, err = d.write(ctx, stored, live, updated)
		}
		switch {
		case err == nil:
			task.Operation.Generation = updated.Generation
			return engine.Done()
		case !apierrors.IsConflict(err) || try == conflicts:
			return gardenError(err)
		}
	}
}

// write raises the Shoot's generation one way or the other. The annotation goes in a call of its
// own: beside a change of the spec, Gardener would leave it there to fire later.
func (d Deps) write(ctx context.Context, stored []byte, live, updated *gardener.Shoot) (*gardener.Shoot, error) {
	patch, err := shoot.Patch(stored, live, updated)
	if err != nil {
		return nil, err
	}
	patched, err := d.Garden.PatchShoot(ctx, live.Name, patch)
	if err != nil || patched.Generation > live.Generation {
		return patched, err
	}
	return d.Garden.Rerun(ctx, patched)
}

// awaitMigration holds a step back while the control plane moves, since Gardener takes neither a
// change nor a deletion meanwhile. A migration that Gardener has given up on is retried once.
func (d Deps) awaitMigration(ctx context.Context, task *engine.Task, live *gardener.Shoot) engine.Result {
	if op := task.Operation; shoot.GivenUp(live) && op != nil {
		if op.Generation != 0 && !op.Resuming {
			return engine.Fail(errors.New("the control plane's move to another seed must end first, but " + shoot.OperationStatus(live, 0).Description))
		}
		retried, err := d.Garden.Rerun(ctx, live)
		if err != nil {
			return gardenError(err)
		}
		op.Generation, op.Resuming = retried.Generation, false
	}
	return engine.Wait("the control plane is moving to another seed, which must end first", changeLimit)
}
