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
		// Before scheduling, which would raise the generation and so undo a status written by hand.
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

// finished reports whether the Shoot's current generation has had its last word.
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

// buildType names the operation that a Shoot needs, unless it is being deleted. A Create or Restore
// keeps its name until it has succeeded.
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

// currentSeed is where the Shoot's control plane is, which during a Migrate is not where it is bound.
func currentSeed(shoot *gardener.Shoot) *string {
	return cmp.Or(shoot.Status.SeedName, shoot.Spec.SeedName)
}
