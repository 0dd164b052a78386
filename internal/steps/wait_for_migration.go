package steps

import (
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// waitForMigration waits until the control plane has been restored on the target seed.
type waitForMigration struct{ Deps }

func (waitForMigration) Name() string { return "Wait_For_Migration" }

func (s waitForMigration) Run(ctx context.Context, task *engine.Task) engine.Result {
	result, seen := s.awaitShoot(ctx, task, changeLimit)
	if result.IsDone() && ptr.Deref(seen.Status.SeedName, "") != task.Operation.Seed {
		err := fmt.Errorf("someone has moved the control plane to seed %q instead", ptr.Deref(seen.Status.SeedName, ""))
		return engine.Fail(model.ReasonMigrationConflict, err)
	}
	return result
}
