package shoot

import (
	"fmt"
	"slices"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// Outcome is how Gardener's work on a Shoot stands.
type Outcome int

const (
	// Working also covers errors that Gardener will retry by itself.
	Working Outcome = iota
	Succeeded
	// Failed means that Gardener has stopped trying.
	Failed
)

// Status is what a Shoot's status says about one write to it.
type Status struct {
	Outcome Outcome
	// Description is fit for the customer. While Gardener works it begins with the percentage.
	Description string
}

// OperationStatus reads a Shoot's status. Until Gardener has observed generation, the status is about an
// earlier write, and neither its Succeeded nor its Failed counts.
func OperationStatus(shoot *gardener.Shoot, generation int64) Status {
	last := shoot.Status.LastOperation
	switch {
	case last == nil:
		return working(0, "waiting for Gardener to schedule the cluster")
	case last.State == gardener.LastOperationStatePending:
		return working(0, last.Description)
	case shoot.Status.ObservedGeneration < generation,
		last.State == gardener.LastOperationStateFailed && shoot.Status.ObservedGeneration < shoot.Generation:
		return working(0, "waiting for Gardener to take up the request")
	case last.State == gardener.LastOperationStateSucceeded && !Migrating(shoot):
		return Status{Outcome: Succeeded, Description: last.Description}
	case last.State == gardener.LastOperationStateError:
		return working(last.Progress, "Gardener met an error and is trying again: "+explain(shoot))
	case last.State != gardener.LastOperationStateFailed:
		return working(last.Progress, last.Description)
	case slices.Contains(errorCodes(shoot), gardener.ErrorInfraRateLimitsExceeded):
		return working(last.Progress, "the cloud is rate-limiting requests, and Gardener will try again by itself: "+explain(shoot))
	default:
		return Status{Outcome: Failed, Description: "Gardener gave up: " + explain(shoot) + " " + blame(errorCodes(shoot))}
	}
}

func working(percent int32, description string) Status {
	return Status{Outcome: Working, Description: fmt.Sprintf("%d%%, %s", percent, description)}
}

// Percent returns how far Gardener has come with a generation.
func Percent(shoot *gardener.Shoot, generation int64) int32 {
	if last := shoot.Status.LastOperation; last != nil && shoot.Status.ObservedGeneration >= generation {
		return last.Progress
	}
	return 0
}

// GivenUp reports whether Gardener will do nothing more for a Shoot until it is told to retry.
func GivenUp(shoot *gardener.Shoot) bool {
	return OperationStatus(shoot, shoot.Generation).Outcome == Failed
}

// Migrating reports whether a Shoot's control plane is on its way to another seed. Migrate
// succeeding is only half the way; Restore succeeding ends it.
func Migrating(shoot *gardener.Shoot) bool {
	wanted, actual, last := shoot.Spec.SeedName, shoot.Status.SeedName, shoot.Status.LastOperation
	if wanted != nil && actual != nil && *wanted != *actual {
		return true
	}
	return last != nil && (last.Type == gardener.LastOperationTypeMigrate ||
		last.Type == gardener.LastOperationTypeRestore && last.State != gardener.LastOperationStateSucceeded)
}

// Notable reports whether a change to a Shoot could end a wait, as progress alone cannot.
func Notable(before, after *gardener.Shoot) bool {
	if before.UID != after.UID || (before.DeletionTimestamp == nil) != (after.DeletionTimestamp == nil) {
		return true
	}
	now, then := OperationStatus(after, 0), OperationStatus(before, 0)
	return now.Outcome != Working && (now != then ||
		after.Status.ObservedGeneration != before.Status.ObservedGeneration ||
		after.Status.IsHibernated != before.Status.IsHibernated)
}

// HealthProblem says what is wrong with a Shoot, or returns "" if nothing is known to be.
func HealthProblem(shoot *gardener.Shoot) string {
	last := shoot.Status.LastOperation
	switch {
	case last == nil:
		return ""
	case last.State == gardener.LastOperationStateError:
		return "Gardener met an error and is trying again: " + explain(shoot)
	case last.State == gardener.LastOperationStateFailed:
		return "Gardener gave up: " + explain(shoot)
	case last.State != gardener.LastOperationStateSucceeded || shoot.Status.IsHibernated:
		return "" // its conditions are in flux, or not checked
	}
	for _, condition := range shoot.Status.Conditions {
		if condition.Status == gardener.ConditionFalse {
			return string(condition.Type) + " is false: " + condition.Message
		}
	}
	return ""
}

// explain joins Gardener's description with the errors and codes that it does not repeat.
func explain(shoot *gardener.Shoot) string {
	text := strings.TrimSpace(shoot.Status.LastOperation.Description)
	for _, lastError := range shoot.Status.LastErrors {
		if detail := strings.TrimSpace(lastError.Description); !strings.Contains(text, detail) {
			text += "; " + detail
		}
	}
	for _, code := range errorCodes(shoot) {
		text += " [" + string(code) + "]"
	}
	return text
}

func errorCodes(shoot *gardener.Shoot) (codes []gardener.ErrorCode) {
	for _, lastError := range shoot.Status.LastErrors {
		codes = append(codes, lastError.Codes...)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// blame says whose problem a failure is. The cloud account is the operator's, and so is anything
// that Gardener has no code for.
func blame(codes []gardener.ErrorCode) string {
	for _, code := range codes {
		switch code {
		case gardener.ErrorConfigurationProblem, gardener.ErrorRetryableConfigurationProblem,
			gardener.ErrorProblematicWebhook, gardener.ErrorCleanupClusterResources:
			return "(the customer's problem: correct the parameters or what runs in the cluster, then repeat the request)"
		case gardener.ErrorInfraResourcesDepleted, gardener.ErrorInfraDependencies, gardener.ErrorRetryableInfraDependencies:
			return "(the cloud's problem: repeat the request later, or choose another machine type or region)"
		}
	}
	return "(the operator's problem: contact the operator of this service)"
}

// Domain returns a Shoot's DNS domain, or "" if it has none.
func Domain(shoot *gardener.Shoot) string {
	if shoot.Spec.DNS == nil || shoot.Spec.DNS.Domain == nil {
		return ""
	}
	return *shoot.Spec.DNS.Domain
}
