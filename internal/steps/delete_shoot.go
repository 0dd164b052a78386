package steps

import (
	"context"
	"errors"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// deleteShoot has Gardener begin the deletion, or resume one that it gave up on.
type deleteShoot struct{ Deps }

func (deleteShoot) Name() string { return "Delete_Shoot" }

// Rewind goes back if upkeep has restored the Kyma resource of a cluster that outlived the deletion.
func (s deleteShoot) Rewind(instance *model.Instance) engine.Step {
	if instance.Status.Details.Kyma && !instance.Status.Details.KymaDeleted {
		return deleteKyma(s)
	}
	return s
}

func (s deleteShoot) Run(ctx context.Context, task *engine.Task) engine.Result {
	live, err := s.Garden.ShootOf(ctx, task.Instance)
	if err == nil && live.DeletionTimestamp == nil && shoot.Migrating(live) {
		return s.awaitMigration(ctx, task, live)
	}
	if err == nil {
		live, err = s.request(ctx, task, live)
	}
	switch {
	case errors.Is(err, garden.ErrGone), kube.Gone(err):
		task.Instance.Status.Details.Doomed = true
	case err != nil:
		return gardenError(err)
	case task.Operation == nil:
		// In upkeep no step follows, so this one stays owed for as long as the Shoot exists.
		return engine.Wait("deleting a Shoot that appeared after its runtime was deleted", changeLimit)
	default:
		task.Operation.Generation = live.Generation
	}
	return engine.Done()
}

func (s deleteShoot) request(ctx context.Context, task *engine.Task, live *gardener.Shoot) (*gardener.Shoot, error) {
	notes := &task.Instance.Status.Details
	notes.ShootUID, notes.Doomed = string(live.UID), true
	switch {
	case live.DeletionTimestamp == nil:
		if err := s.Garden.DeleteShoot(ctx, live); err != nil {
			// Only a refusal proves that the deletion has not begun.
			notes.Doomed = kube.Unavailable(err) || apierrors.IsInternalError(err)
			return nil, err
		}
		return s.Garden.ShootOf(ctx, task.Instance)
	case shoot.GivenUp(live):
		return s.Garden.Rerun(ctx, live)
	default:
		return live, nil
	}
}
