package simulator

import (
	"fmt"
	"slices"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// action is the next write that a Shoot needs from the gardenlet.
type action int

const (
	actionNone action = iota
	actionSchedule
	actionBegin
	actionProceed
	actionRemoveFinalizer
)

func nextAction(shoot *gardener.Shoot) action {
	op := shoot.Status.LastOperation
	deleting := shoot.DeletionTimestamp != nil
	observed := op != nil && shoot.Status.ObservedGeneration == shoot.Generation
	failed := observed && op.State == gardener.LastOperationStateFailed
	switch {
	case failed && (!deleting || op.Type == gardener.LastOperationTypeDelete):
		return actionNone
	case deleting && lastOperationIs(shoot, gardener.LastOperationTypeDelete, gardener.LastOperationStateSucceeded):
		if slices.Contains(shoot.Finalizers, gardener.GardenerName) {
			return actionRemoveFinalizer
		}
		return actionNone
	case observed && op.State == gardener.LastOperationStateSucceeded && !deleting && !migrating(shoot):
		return actionNone
	case shoot.Spec.SeedName == nil && !deleting:
		return actionSchedule
	case observed && lastOperationIs(shoot, nextOperationType(shoot), gardener.LastOperationStateProcessing):
		return actionProceed
	}
	return actionBegin
}

// nextOperationType says which operation a Shoot is in, or needs next.
func nextOperationType(shoot *gardener.Shoot) gardener.LastOperationType {
	op := shoot.Status.LastOperation
	switch {
	case shoot.DeletionTimestamp != nil:
		return gardener.LastOperationTypeDelete
	case lastOperationIs(shoot, gardener.LastOperationTypeMigrate, gardener.LastOperationStateSucceeded):
		return gardener.LastOperationTypeRestore
	case rescheduled(shoot):
		return gardener.LastOperationTypeMigrate
	case op == nil:
		return gardener.LastOperationTypeCreate
	case op.State != gardener.LastOperationStateSucceeded && op.Type != gardener.LastOperationTypeDelete:
		return op.Type
	}
	return gardener.LastOperationTypeReconcile
}

func begin(shoot *gardener.Shoot) {
	kind := nextOperationType(shoot)
	if shoot.DeletionTimestamp == nil && !slices.Contains(shoot.Finalizers, gardener.GardenerName) {
		shoot.Finalizers = append(shoot.Finalizers, gardener.GardenerName)
	}
	status := &shoot.Status
	if kind != gardener.LastOperationTypeMigrate {
		status.SeedName = shoot.Spec.SeedName
	}
	status.ObservedGeneration = shoot.Generation
	status.UID = shoot.UID
	status.TechnicalID = fmt.Sprintf("shoot--%s--%s", landscape.Project, shoot.Name)
	status.LastErrors = nil
	beginRotation(shoot)
	report(shoot, kind, 0)
}

// proceed advances the operation's progress. At 100 % it also writes the result.
func proceed(shoot *gardener.Shoot, progressStep int32, address string) {
	op := shoot.Status.LastOperation
	progress := min(op.Progress+progressStep, 100)
	report(shoot, op.Type, progress)
	switch {
	case progress < 100 || op.Type == gardener.LastOperationTypeDelete:
	case op.Type == gardener.LastOperationTypeMigrate:
		shoot.Status.SeedName = nil
		shoot.Generation++
	default:
		shoot.Status.IsHibernated = helper.HibernationIsEnabled(shoot)
		shoot.Status.AdvertisedAddresses = []gardener.ShootAdvertisedAddress{
			{Name: constants.AdvertisedAddressExternal, URL: address},
		}
		shoot.Status.Conditions = healthyConditions()
		finishRotation(shoot)
	}
}

func removeFinalizer(shoot *gardener.Shoot) {
	shoot.Finalizers = slices.DeleteFunc(shoot.Finalizers, func(name string) bool {
		return name == gardener.GardenerName
	})
}

func report(shoot *gardener.Shoot, kind gardener.LastOperationType, progress int32) {
	state := gardener.LastOperationStateProcessing
	if progress == 100 {
		state = gardener.LastOperationStateSucceeded
	}
	shoot.Status.LastOperation = &gardener.LastOperation{
		Type:           kind,
		State:          state,
		Progress:       progress,
		Description:    descriptions(kind)[max(progress, 0)*stages/100],
		LastUpdateTime: metav1.Now(),
	}
}

func descriptions(kind gardener.LastOperationType) [stages + 1]string {
	switch kind {
	case gardener.LastOperationTypeDelete:
		return [...]string{"Cleaning up Kubernetes resources", "Destroying worker pools", "Destroying the control plane",
			"Destroying the infrastructure", "Shoot cluster has been successfully deleted."}
	case gardener.LastOperationTypeMigrate:
		return [...]string{"Preparing the migration", "Persisting the Shoot's state", "Taking a snapshot of etcd",
			"Destroying the control plane", "Shoot cluster has been successfully prepared for migration."}
	default:
		return [...]string{"Deploying the infrastructure", "Deploying etcd", "Deploying the Kubernetes API server",
			"Waiting until worker pools are ready", "Shoot cluster has been successfully reconciled."}
	}
}

func healthyConditions() []gardener.Condition {
	now := metav1.Now()
	var conditions []gardener.Condition
	for _, kind := range []gardener.ConditionType{
		gardener.ShootAPIServerAvailable,
		gardener.ShootControlPlaneHealthy,
		gardener.ShootEveryNodeReady,
		gardener.ShootSystemComponentsHealthy,
	} {
		conditions = append(conditions, gardener.Condition{
			Type: kind, Status: gardener.ConditionTrue, Reason: "Simulated", Message: "The garden is simulated.",
			LastTransitionTime: now, LastUpdateTime: now,
		})
	}
	return conditions
}
