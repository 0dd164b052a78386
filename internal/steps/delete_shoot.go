package steps

import (
	"context"
	"errors"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/garden"
	"github.com/trellis-broker/trellis/internal/kube"
	"github.com/trellis-broker/trellis/internal/process"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// deleteShoot has Gardener begin the deletion, or resume one that it gave up on.
type deleteShoot struct{ Deps }

func (deleteShoot) Name() string { return "Delete_Shoot" }

func (s deleteShoot) Run(ctx context.Context, task *process.Task) process.Result {
	live, err := s.liveShoot(ctx, task.Instance)
	if err == nil {
		live, err = s.request(ctx, task, live)
	}
	switch {
	case errors.Is(err, garden.ErrGone), kube.Gone(err):
	case err != nil:
		return gardenError(err)
	case task.Operation != nil:
		task.Operation.Generation = live.Generation
	}
	task.Instance.Notes.Doomed = true
	return process.Done()
}

func (s deleteShoot) request(ctx context.Context, task *process.Task, live *gardener.Shoot) (*gardener.Shoot, error) {
	task.Instance.Notes.ShootUID = string(live.UID)
	switch {
	case live.DeletionTimestamp == nil:
		if err := s.Garden.DeleteShoot(ctx, live); err != nil {
			return nil, err
		}
		return s.liveShoot(ctx, task.Instance)
	case shoot.GivenUp(live):
		return s.Garden.RetryShoot(ctx, live)
	default:
		return live, nil
	}
}
