package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Progress is what an instance's page shows to anyone who has its link. It has only what the platform is
// told, and no operator's actions, parameters or user names.
type Progress struct {
	InstanceID, Name, Plan, Region string
	KubernetesVersion              string
	Hibernated                     bool
	// Hold and the two times are as in Runtime.
	Hold                 string
	ExpiresAt, DeletesAt *time.Time
	// Deleting is true if the instance is deleted or being deleted, or its cluster is lost.
	Deleting bool
	// TrialDeleted is true if the broker began that deletion because a trial's grace period ended.
	TrialDeleted bool
	// ClusterGone and ClusterDeleting say what has happened to the cluster of an instance that is not being deleted.
	ClusterGone, ClusterDeleting bool
	// Percent is how far Gardener has come with a running operation.
	Percent     int32
	Kind        model.Kind
	State       model.OperationState
	Description string
	CreatedAt   time.Time
	FinishedAt  *time.Time
	// Steps have their errors and reasons removed. Description has the one that a customer may see.
	Steps       []adminapi.Step
	StepsToCome []string
}

// Progress returns the page for a token, which is the last part of a dashboard_url.
func (s *Service) Progress(ctx context.Context, token string) (Progress, error) {
	unknown := model.Refuse(model.RefusedInstanceNotFound,
		"this link leads to no instance; ask your platform for the instance's dashboard URL")
	runtimeID, valid := s.dashboards.Open(token)
	if !valid {
		return Progress{}, unknown
	}
	instance, err := s.store.Runtime(ctx, runtimeID)
	if errors.Is(err, storage.ErrNotFound) {
		return Progress{}, unknown
	}
	if err != nil {
		return Progress{}, err
	}
	stored, err := s.store.Operation(ctx, instance.PlatformOperationID)
	if err != nil {
		return Progress{}, err
	}
	op := s.operation(instance, stored)
	shoot := s.shoot(instance)
	for i := range op.Steps {
		op.Steps[i].Error = ""
		op.Steps[i].Reason = ""
	}
	op.Description = lifecycle.ForCustomer(op.Description)
	progress := Progress{
		InstanceID:        instance.ID,
		Name:              instance.Spec.Name,
		Plan:              instance.PlanName,
		Region:            instance.Spec.Region,
		KubernetesVersion: shoot.KubernetesVersion,
		Hibernated:        shoot.Hibernated,
		Percent:           op.Percent,
		Hold:              instance.Hold(),
		ExpiresAt:         instance.Trial.ExpiresAt,
		DeletesAt:         instance.Trial.DeletesAt,
		Deleting:          instance.DeletingOrDeleted() || instance.ClusterLost(),
		// A deleted instance keeps no trial dates, but trials are all that the broker deletes by itself.
		TrialDeleted: op.Origin == model.Broker &&
			(instance.Status.Phase == model.PhaseDeleted || instance.Trial.DeletionBegun()),
		Kind:        op.Kind,
		State:       op.State,
		Description: op.Description,
		CreatedAt:   op.CreatedAt,
		FinishedAt:  op.FinishedAt,
		Steps:       op.Steps,
		StepsToCome: op.StepsToCome,
	}
	if instance.Status.Provisioned && !instance.DeletingOrDeleted() {
		progress.ClusterGone = instance.ShootGone()
		progress.ClusterDeleting = instance.Condition(model.ConditionShootDeleting).Status == model.ConditionTrue
	}
	return progress, nil
}
