package steps

import (
	"context"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/engine"
)

// waitForShoot waits until Gardener has built the cluster.
type waitForShoot struct{ Deps }

func (waitForShoot) Name() string { return "Wait_For_Shoot" }

func (s waitForShoot) Run(ctx context.Context, task *engine.Task) engine.Result {
	result, seen := s.awaitShoot(ctx, task, creationLimit)
	// After a long absence of ours, Gardener may have built the cluster and be at a routine reconcile.
	if task.BypassCache && seen != nil && seen.Status.LastOperation != nil && seen.Status.LastOperation.Type == gardener.LastOperationTypeReconcile {
		result = engine.Done()
	}
	if result.IsDone() {
		task.Instance.Status.Details.Built = true
	}
	return result
}
