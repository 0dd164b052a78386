package gardenlet

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
)

// action is what a Shoot needs next.
type action int

const (
	leaveAlone action = iota
	schedule
	build
	observe
	tearDown
	release
	backOff
)

func decide(shoot *gardener.Shoot, namespace *corev1.Namespace) action {
	last := shoot.Status.LastOperation
	deleting := shoot.DeletionTimestamp != nil
	switch {
	case ignored(shoot, namespace), deleting && !slices.Contains(shoot.Finalizers, gardener.GardenerName):
		return leaveAlone
	case deleting && (!finished(shoot) || last.Type != gardener.LastOperationTypeDelete):
		return tearDown
	case deleting && last.State == gardener.LastOperationStateSucceeded:
		return release
	case finished(shoot) && rateLimited(shoot):
		return backOff
	case finished(shoot):
		// This case comes before scheduling, which would raise the generation and so invalidate a status that
		// was written by hand.
		return observe
	case shoot.Spec.SeedName == nil:
		return schedule
	default:
		return build
	}
}

func ignored(shoot *gardener.Shoot, namespace *corev1.Namespace) bool {
	return slices.ContainsFunc([]map[string]string{shoot.Annotations, namespace.Annotations, namespace.Labels},
		func(marks map[string]string) bool {
			ignore, _ := strconv.ParseBool(marks[constants.ShootIgnore])
			return ignore
		})
}

// finished reports whether the operation for the Shoot's current generation has succeeded or failed.
func finished(shoot *gardener.Shoot) bool {
	last := shoot.Status.LastOperation
	return last != nil && shoot.Status.ObservedGeneration == shoot.Generation &&
		(last.State == gardener.LastOperationStateSucceeded || last.State == gardener.LastOperationStateFailed)
}

// rateLimited reports whether the Shoot has failed in the one way that Gardener retries by itself.
func rateLimited(shoot *gardener.Shoot) bool {
	return shoot.Status.LastOperation.State == gardener.LastOperationStateFailed &&
		helper.HasErrorCode(shoot.Status.LastErrors, gardener.ErrorInfraRateLimitsExceeded)
}

// buildType returns the type of the next operation of a Shoot that is not being deleted. A Create or Restore
// keeps its type until it has succeeded.
func buildType(shoot *gardener.Shoot) gardener.LastOperationType {
	last := shoot.Status.LastOperation
	switch {
	case helper.ShouldPrepareShootForMigration(shoot):
		return gardener.LastOperationTypeMigrate
	case last == nil:
		return gardener.LastOperationTypeCreate
	case last.Type == gardener.LastOperationTypeMigrate:
		return gardener.LastOperationTypeRestore
	case last.State != gardener.LastOperationStateSucceeded &&
		(last.Type == gardener.LastOperationTypeCreate || last.Type == gardener.LastOperationTypeRestore):
		return last.Type
	default:
		return gardener.LastOperationTypeReconcile
	}
}

// currentSeed returns the seed that runs the Shoot's control plane. During a Migrate it differs from
// spec.seedName.
func currentSeed(shoot *gardener.Shoot) *string {
	return cmp.Or(shoot.Status.SeedName, shoot.Spec.SeedName)
}
