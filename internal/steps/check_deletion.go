package steps

import (
	"context"
	"errors"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// checkDeletion has the garden accept the Shoot's deletion in a dry run, before Delete_Kyma uninstalls the modules.
// A runtime without Kyma loses nothing before Delete_Shoot, which meets the same obstacles.
type checkDeletion struct{ Deps }

func (checkDeletion) Name() string { return "Check_Deletion" }

func (checkDeletion) ShouldSkip(task *engine.Task) bool { return !task.Instance.Status.Details.Kyma }

func (s checkDeletion) Run(ctx context.Context, task *engine.Task) engine.Result {
	if s.ShouldSkip(task) {
		return engine.Done()
	}
	live, _, err := s.getShoot(ctx, task)
	switch {
	case errors.Is(err, garden.ErrGone):
		return engine.Done()
	case err != nil:
		return gardenError(err)
	case live.DeletionTimestamp != nil:
		return engine.Done()
	case shoot.Migrating(live):
		return s.awaitMigration(ctx, task, live)
	}
	deletion := shootDeletion{Deps: s.Deps, step: s.Name(), task: task, live: live}
	if result := deletion.confirm(ctx); !result.IsDone() {
		return result
	}
	return deletion.resultOf(ctx, s.Garden.TryDeleteShoot(ctx, live))
}
