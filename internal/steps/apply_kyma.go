package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/process"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// applyKyma creates or updates the Kyma resource of a runtime whose plan has one. Customers also
// change their modules from inside the cluster, so only a request that names them replaces them.
type applyKyma struct{ Deps }

func (applyKyma) Name() string { return "Apply_Kyma" }

func (s applyKyma) Run(ctx context.Context, task *process.Task) process.Result {
	config := task.Desired()
	if config.Spec.Kyma == nil {
		return process.Done()
	}
	watched, err := s.Garden.WatchedShootOf(ctx, task.Instance)
	if err != nil {
		return gardenError(err)
	}
	named := task.Operation != nil && slices.Contains(task.Operation.Named, model.FieldModules)
	if err := s.Management.WriteKyma(ctx, task.Instance, config, shoot.Domain(watched), named); err != nil {
		return process.RetryOperation(fmt.Errorf("writing the Kyma resource in the management cluster: %w", err), retryInterval, retryLimit)
	}
	task.Instance.Notes.KymaDeleted = false
	return process.Done()
}
