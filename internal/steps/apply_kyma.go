package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// applyKyma creates or updates the Kyma resource of a runtime whose plan has one. Customers also
// change their modules from inside the cluster, so only a request that names them replaces them.
type applyKyma struct{ Deps }

func (applyKyma) Name() string { return "Apply_Kyma" }

func (applyKyma) Needless(task *engine.Task) bool { return task.Desired().Spec.Kyma == nil }

func (s applyKyma) Run(ctx context.Context, task *engine.Task) engine.Result {
	if s.Needless(task) {
		return engine.Done()
	}
	config := task.Desired()
	watched, err := s.Garden.WatchedShootOf(ctx, task.Instance)
	if err != nil {
		return gardenError(err)
	}
	named := task.Operation != nil && slices.Contains(task.Operation.UpdateMask, model.FieldModules)
	if err := s.Management.WriteKyma(ctx, task.Instance, config, shoot.Domain(watched), named); err != nil {
		return engine.RetryOperation(fmt.Errorf("writing the Kyma resource in the management cluster: %w", err), retryInterval, retryLimit)
	}
	task.Instance.Status.Details.KymaDeleted = false
	return engine.Done()
}
