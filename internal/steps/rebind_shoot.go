package steps

import (
	"context"
	"errors"

	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// rebindShoot asks Gardener to move the control plane to the operation's seed, or to resume a move
// that it has given up on.
type rebindShoot struct{ Deps }

func (rebindShoot) Name() string { return "Rebind_Shoot" }

func (s rebindShoot) Run(ctx context.Context, task *engine.Task) engine.Result {
	live, _, err := s.getShoot(ctx, task)
	switch {
	case err != nil:
	case ptr.Deref(live.Spec.SeedName, "") != task.Operation.Seed:
		live, err = s.Garden.Rebind(ctx, task.Instance, task.Operation.Seed, false)
	case shoot.GivenUp(live):
		live, err = s.Garden.Rerun(ctx, live)
	}
	if errors.Is(err, garden.ErrNoGrant) {
		return engine.Fail(model.ReasonMigrationDenied, err)
	}
	if err != nil {
		return gardenError(err)
	}
	task.Operation.Generation = live.Generation
	return engine.Done()
}
