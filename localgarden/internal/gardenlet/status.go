package gardenlet

import (
	"errors"
	"slices"
	"strings"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
	"github.com/trellis-broker/trellis/localgarden/internal/seed"
	"github.com/trellis-broker/trellis/localgarden/internal/versions"
)

// setIdentity records the gardenlet, the observed generation and the seed in the status.
func setIdentity(shoot *gardener.Shoot, generation int64) {
	status := &shoot.Status
	status.ObservedGeneration = generation
	status.Gardener = gardener.Gardener{ID: "localgarden", Name: "localgarden", Version: versions.Gardener()}
	status.TechnicalID = gardenerutils.ComputeTechnicalID(landscape.Project, shoot)
	status.SeedName = currentSeed(shoot)
	if status.UID == "" {
		status.UID = shoot.UID
	}
}

// setLastOperation keeps the old timestamp if nothing else has changed, which avoids a write.
func setLastOperation(shoot *gardener.Shoot, kind gardener.LastOperationType, state gardener.LastOperationState, progress int32, description string) {
	last := shoot.Status.LastOperation
	if last != nil && last.Type == kind && last.State == state && last.Progress == progress && last.Description == description {
		return
	}
	shoot.Status.LastOperation = &gardener.LastOperation{
		Type: kind, State: state, Progress: progress, Description: description, LastUpdateTime: metav1.Now(),
	}
}

func setSucceeded(shoot *gardener.Shoot, kind gardener.LastOperationType) {
	description := "The cluster is reconciled."
	switch kind {
	case gardener.LastOperationTypeDelete:
		description = "The cluster is deleted."
	case gardener.LastOperationTypeMigrate:
		description = "The cluster has left its seed, and waits to be restored."
		shoot.Status.SeedName = shoot.Spec.SeedName
	case gardener.LastOperationTypeRestore:
		description = "The cluster is restored on its new seed."
	}
	if kind != gardener.LastOperationTypeDelete && kind != gardener.LastOperationTypeMigrate {
		endPhases(shoot, metav1.Now())
	}
	setLastOperation(shoot, kind, gardener.LastOperationStateSucceeded, 100, description)
	shoot.Status.LastErrors = nil
}

func setError(shoot *gardener.Shoot, kind gardener.LastOperationType, progress int32, cause error) {
	state, codes := classify(cause)
	description := summary(cause)
	setLastOperation(shoot, kind, state, progress, description)
	shoot.Status.LastErrors = []gardener.LastError{{
		Description: description, Codes: codes, LastUpdateTime: &shoot.Status.LastOperation.LastUpdateTime,
	}}
}

// classify returns Failed for an error that ends the operation, and Error for one that is retried. Unlike
// Gardener, which retries a timeout for twelve hours, it treats a timeout as Failed.
func classify(err error) (gardener.LastOperationState, []gardener.ErrorCode) {
	codes := slices.Compact(slices.Sorted(slices.Values(helper.ExtractErrorCodes(err))))
	if errors.Is(err, seed.ErrTimedOut) || helper.HasNonRetryableErrorCode(gardener.LastError{Codes: codes}) {
		return gardener.LastOperationStateFailed, codes
	}
	return gardener.LastOperationStateError, codes
}

// summary returns the first line of an error, without the log lines that may follow it.
func summary(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// refreshHealth updates the conditions between operations. It skips a Shoot without an address, which has
// never had a running cluster whatever its status says.
func (g *Gardenlet) refreshHealth(shoot *gardener.Shoot) {
	if c := g.clusters.Find(shoot.Name, shoot.UID); c != nil && len(shoot.Status.AdvertisedAddresses) > 0 {
		setHealth(shoot, c.State())
	}
}

// setHealth writes the API server's address and the conditions. While the server is down its last
// address stays, since that is where it will come back.
func setHealth(shoot *gardener.Shoot, state cluster.State) {
	var health gardener.Condition
	switch {
	case state.URL != "":
		shoot.Status.AdvertisedAddresses = []gardener.ShootAdvertisedAddress{{Name: constants.AdvertisedAddressExternal, URL: state.URL}}
		health = gardener.Condition{Status: gardener.ConditionTrue, Reason: "APIServerRunning", Message: "The API server is running."}
		if shoot.Status.IsHibernated {
			// Gardener does not count a hibernated cluster as unhealthy.
			health.Reason, health.Message = "ConditionNotChecked", "The cluster is hibernated."
		}
	case state.Err != nil:
		health = gardener.Condition{Status: gardener.ConditionFalse, Reason: "APIServerDown", Message: summary(state.Err)}
	default:
		return
	}
	for _, health.Type = range []gardener.ConditionType{gardener.ShootAPIServerAvailable, gardener.ShootControlPlaneHealthy} {
		setCondition(&shoot.Status, health)
	}
}

func setCondition(status *gardener.ShootStatus, condition gardener.Condition) {
	condition.LastUpdateTime = metav1.Now()
	condition.LastTransitionTime = condition.LastUpdateTime
	i := slices.IndexFunc(status.Conditions, func(c gardener.Condition) bool { return c.Type == condition.Type })
	switch {
	case i < 0:
		status.Conditions = append(status.Conditions, condition)
	case status.Conditions[i].Reason != condition.Reason:
		status.Conditions[i] = condition
	}
}
