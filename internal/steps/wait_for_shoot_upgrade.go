package steps

import (
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// waitForShootUpgrade waits until Gardener has carried an update out. Gardener takes one minor
// Kubernetes version at a time, so this step also asks for each next one.
type waitForShootUpgrade struct{ Deps }

func (waitForShootUpgrade) Name() string { return "Wait_For_Shoot_Upgrade" }

// Rewind writes the update again, since someone may have set the Shoot back by hand.
func (s waitForShootUpgrade) Rewind(*model.Instance) engine.Step { return updateShoot(s) }

func (s waitForShootUpgrade) Run(ctx context.Context, task *engine.Task) engine.Result {
	op, spec := task.Operation, task.Desired().Spec
	upgrading := slices.Contains(op.UpdateMask, model.FieldKubernetesVersion)
	limit := changeLimit * time.Duration(max(1, shoot.MinorsBehind(task.Instance.Spec.KubernetesVersion, spec.KubernetesVersion)))

	result, seen := s.awaitShoot(ctx, task, limit)
	switch {
	case !result.IsDone():
		return result
	case upgrading && seen.Status.ObservedGeneration < seen.Generation:
		// This may be our own next minor, asked for by a run whose result was lost.
		op.Generation = seen.Generation
	case upgrading && shoot.Behind(seen, spec.KubernetesVersion):
		if result := s.patchShoot(ctx, task, []model.Field{model.FieldKubernetesVersion}); !result.IsDone() {
			return result
		}
	default:
		return s.finish(ctx, task)
	}
	return engine.Wait("upgrading towards Kubernetes "+spec.KubernetesVersion, limit)
}

// finish removes the OIDC ConfigMap once Gardener has stopped using it.
func (s waitForShootUpgrade) finish(ctx context.Context, task *engine.Task) engine.Result {
	if slices.Contains(task.Operation.UpdateMask, model.FieldOIDC) && len(task.Desired().Spec.OIDC) == 0 {
		if err := s.deleteOIDC(ctx, task); err != nil {
			return engine.RetryOperation(err, retryInterval, retryLimit)
		}
	}
	return engine.Done()
}
