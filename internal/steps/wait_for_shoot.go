package steps

import (
	"context"

	"github.com/trellis-broker/trellis/internal/process"
)

// waitForShoot waits until Gardener has built the cluster.
type waitForShoot struct{ Deps }

func (waitForShoot) Name() string { return "Wait_For_Shoot" }

func (s waitForShoot) Run(ctx context.Context, task *process.Task) process.Result {
	result, built := s.awaitShoot(ctx, task, creationLimit)
	if built != nil {
		task.Instance.Notes.Built = true
	}
	return result
}
