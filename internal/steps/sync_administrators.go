package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// syncAdministrators gives cluster-admin to the customer's administrators, and takes it from those
// who no longer are.
type syncAdministrators struct{ Deps }

func (syncAdministrators) Name() string { return "Sync_Administrators" }

func (syncAdministrators) Needless(task *engine.Task) bool {
	return len(task.Desired().Spec.Administrators) == 0 && !task.Instance.Status.Details.Administered
}

func (s syncAdministrators) Run(ctx context.Context, task *engine.Task) engine.Result {
	if s.Needless(task) {
		return engine.Done()
	}
	task.Instance.Status.Details.Administered = true
	switch err := s.Clusters.SetAdministrators(ctx, task.Instance, task.Desired().Spec.Administrators); {
	case errors.Is(err, model.ErrHibernated):
		return engine.Skip(err)
	case err != nil:
		return engine.RetryOperation(fmt.Errorf("setting the cluster's administrators: %w", err), retryInterval, retryLimit)
	}
	return engine.Done()
}
