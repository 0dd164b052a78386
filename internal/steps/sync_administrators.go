package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/process"
)

// syncAdministrators gives cluster-admin to the customer's administrators, and takes it from those
// who no longer are.
type syncAdministrators struct{ Deps }

func (syncAdministrators) Name() string { return "Sync_Administrators" }

func (s syncAdministrators) Run(ctx context.Context, task *process.Task) process.Result {
	users, notes := task.Desired().Spec.Administrators, &task.Instance.Notes
	if len(users) == 0 && !notes.Administered {
		return process.Done()
	}
	notes.Administered = true
	switch err := s.Clusters.SetAdministrators(ctx, task.Instance, users); {
	case errors.Is(err, model.ErrHibernated):
		return process.Skip(err)
	case err != nil:
		return process.RetryOperation(fmt.Errorf("setting the cluster's administrators: %w", err), retryInterval, retryLimit)
	}
	return process.Done()
}
