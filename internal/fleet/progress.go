package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Progress is what an instance's own page shows to whoever has its link: what the platform is told,
// and nothing of the operator's doings, the parameters or the people involved.
type Progress struct {
	InstanceID, Name, Plan, Region string
	KubernetesVersion              string
	Hibernated                     bool
	// Hold and the two times are as in Runtime.
	Hold                 string
	ExpiresAt, DeletesAt *time.Time
	// Leaving is set while the instance is being deleted, and once its cluster is past saving; Lapsed if that is for a trial's end.
	Leaving, Lapsed bool
	// Percent is how far Gardener has come with a running operation.
	Percent     int32
	Kind        model.Kind
	State       model.OperationState
	Description string
	CreatedAt   time.Time
	FinishedAt  *time.Time
	// Steps have no errors: the description has the one that matters.
	Steps       []Step
	StepsToCome []string
}

// Progress returns the page that the last part of a dashboard_url stands for.
func (s *Service) Progress(ctx context.Context, token string) (Progress, error) {
	unknown := model.Refuse(model.RefusedInstanceNotFound, "this link leads to no instance; ask your platform for the instance's dashboard URL")
	runtimeID, valid := s.dashboards.Open(token)
	if !valid {
		return Progress{}, unknown
	}
	instance, err := s.store.Runtime(ctx, runtimeID)
	if errors.Is(err, storage.ErrNotFound) {
		return Progress{}, unknown
	} else if err != nil {
		return Progress{}, err
	}
	stored, err := s.store.Operation(ctx, instance.PlatformOperationID)
	if err != nil {
		return Progress{}, err
	}
	op, shoot := s.operation(instance, stored), s.shoot(instance)
	for i := range op.Steps {
		op.Steps[i].Error = ""
	}
	op.Description = lifecycle.ForCustomer(op.Description)
	return Progress{
		InstanceID: instance.ID, Name: instance.Spec.Name, Plan: instance.PlanName, Region: instance.Spec.Region,
		KubernetesVersion: shoot.KubernetesVersion, Hibernated: shoot.Hibernated, Percent: op.Percent,
		Hold: instance.Hold(), ExpiresAt: instance.Trial.ExpiresAt, DeletesAt: instance.Trial.DeletesAt,
		Leaving: instance.DeletingOrDeleted() || instance.ClusterLost(),
		// A tombstone keeps no trial's dates, but the broker deletes nothing else by itself.
		Lapsed: op.Origin == model.Broker && (instance.Status.Phase == model.PhaseDeleted || instance.Trial.DeletionBegun()),
		Kind:   op.Kind, State: op.State, Description: op.Description, CreatedAt: op.CreatedAt, FinishedAt: op.FinishedAt,
		Steps: op.Steps, StepsToCome: op.StepsToCome,
	}, nil
}
