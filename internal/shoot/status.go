package shoot

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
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
	// Reason says why Gardener is still working, or has failed.
	Reason model.Reason
	// Description is fit for the customer. While Gardener works it begins with the percentage.
	Description string
}

// OperationStatus reads a Shoot's status. Until Gardener has observed generation, the status is about an
// earlier write, so neither Succeeded nor Failed counts.
func OperationStatus(shoot *gardener.Shoot, generation int64) Status {
	last := shoot.Status.LastOperation
	switch {
	case last == nil:
		return working(0, "waiting for Gardener to schedule the cluster")
	case last.State == gardener.LastOperationStatePending:
		return working(0, shorten(last.Description))
	case shoot.Status.ObservedGeneration < generation,
		last.State == gardener.LastOperationStateFailed && shoot.Status.ObservedGeneration < shoot.Generation:
		return working(0, "waiting for Gardener to take up the request")
	case last.State == gardener.LastOperationStateSucceeded && !Migrating(shoot):
		return Status{Outcome: Succeeded, Description: shorten(last.Description)}
	case last.State == gardener.LastOperationStateError:
		return retrying(shoot, "Gardener met an error and is trying again: "+explain(shoot))
	case last.State != gardener.LastOperationStateFailed:
		return working(last.Progress, shorten(last.Description))
	case slices.Contains(errorCodes(shoot), gardener.ErrorInfraRateLimitsExceeded):
		return retrying(shoot, "the cloud is rate-limiting requests, and Gardener will try again by itself: "+explain(shoot))
	default:
		reason := model.GardenerReason(errorCodes(shoot), model.ReasonGardenerFailed)
		return Status{Outcome: Failed, Reason: reason, Description: "Gardener gave up: " + explain(shoot) + " " + advice[reason.Owner()]}
	}
}

func working(percent int32, description string) Status {
	return Status{Outcome: Working, Reason: model.ReasonWaitingForGardener, Description: fmt.Sprintf("%d%%, %s", percent, description)}
}

// retrying is working, for a Shoot with an error that Gardener retries by itself.
func retrying(shoot *gardener.Shoot, description string) Status {
	status := working(shoot.Status.LastOperation.Progress, description)
	status.Reason = model.GardenerReason(errorCodes(shoot), model.ReasonGardenerRetrying)
	return status
}

// Percent returns how far Gardener has come with a generation.
func Percent(shoot *gardener.Shoot, generation int64) int32 {
	if last := shoot.Status.LastOperation; last != nil && shoot.Status.ObservedGeneration >= generation {
		return last.Progress
	}
	return 0
}

// A roll of nodes outlasts Gardener's wait for it, so the operation errs and starts again every few minutes.
// The Shoot shows how far the roll has come only in the text of that error.
var (
	machinesUpdated = regexp.MustCompile(`(\d+)/\d+ machine\(s\) updated`)
	machinesLeft    = regexp.MustCompile(`Waiting for (\d+) machine\(s\)|Waiting until (\d+) old machines|\((\d+) still awake\)`)
)

// Progress measures Gardener's work on a generation. The time of the last report is no measure, since a Shoot
// that is stuck keeps reporting. Each minor version of an upgrade is a stage, with a roll of its own.
func Progress(shoot *gardener.Shoot, generation int64) model.Progress {
	progress := model.Progress{Percent: int(Percent(shoot, generation))}
	if version, err := semver.NewVersion(shoot.Spec.Kubernetes.Version); err == nil {
		progress.Stage = version.Minor()
	}
	if shoot.Status.LastOperation == nil || shoot.Status.ObservedGeneration < generation {
		return progress
	}
	texts := []string{shoot.Status.LastOperation.Description}
	for _, lastError := range shoot.Status.LastErrors {
		texts = append(texts, lastError.Description)
	}
	for _, text := range texts {
		seen := model.Progress{Stage: progress.Stage, Done: count(machinesUpdated, text), Left: count(machinesLeft, text)}
		progress = progress.Furthest(seen)
	}
	return progress
}

// count returns the number that one of a pattern's groups finds in text, or zero.
func count(pattern *regexp.Regexp, text string) int {
	for _, group := range pattern.FindStringSubmatch(text) {
		if number, err := strconv.Atoi(group); err == nil {
			return number
		}
	}
	return 0
}

// GivenUp reports whether Gardener will do nothing more for a Shoot until it is told to retry.
func GivenUp(shoot *gardener.Shoot) bool {
	return OperationStatus(shoot, shoot.Generation).Outcome == Failed
}

// Migrating reports whether a Shoot's control plane is on its way to another seed. The move
// ends when Restore has succeeded, and not already when Migrate has.
func Migrating(shoot *gardener.Shoot) bool {
	wanted, actual, last := shoot.Spec.SeedName, shoot.Status.SeedName, shoot.Status.LastOperation
	if wanted != nil && actual != nil && *wanted != *actual {
		return true
	}
	return last != nil && (last.Type == gardener.LastOperationTypeMigrate ||
		last.Type == gardener.LastOperationTypeRestore && last.State != gardener.LastOperationStateSucceeded)
}

// Together these leave room for our own words in the 4,000 bytes that a step's message may have.
const (
	maxGardenerText  = 3000
	maxGardenerCodes = 480
)

func shorten(gardenerText string) string { return model.Shorten(gardenerText, maxGardenerText) }

// explain joins Gardener's description with the errors and codes that it does not repeat. It shortens the
// text before it adds the codes.
func explain(shoot *gardener.Shoot) string {
	text := strings.TrimSpace(shoot.Status.LastOperation.Description)
	for _, lastError := range shoot.Status.LastErrors {
		if len(text) > maxGardenerText {
			break
		}
		if detail := strings.TrimSpace(lastError.Description); !strings.Contains(text, detail) {
			text += "; " + detail
		}
	}
	var codes strings.Builder
	for _, code := range errorCodes(shoot) {
		codes.WriteString(" [" + string(code) + "]")
	}
	return shorten(text) + model.Shorten(codes.String(), maxGardenerCodes)
}

func errorCodes(shoot *gardener.Shoot) (codes []gardener.ErrorCode) {
	for _, lastError := range shoot.Status.LastErrors {
		codes = append(codes, lastError.Codes...)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// advice says whose problem a failure is. Operators read it too, so it does not say to contact them.
var advice = map[model.Owner]string{
	model.OwnerCustomer: "(the customer's problem: correct the parameters or what runs in the cluster, then repeat the request)",
	model.OwnerCloud:    "(the cloud's problem: repeat the request later, or choose another machine type or region)",
	model.OwnerOperator: "(the operator's problem)",
}

// Domain returns a Shoot's DNS domain, or "" if it has none.
func Domain(shoot *gardener.Shoot) string {
	if shoot.Spec.DNS == nil || shoot.Spec.DNS.Domain == nil {
		return ""
	}
	return *shoot.Spec.DNS.Domain
}
