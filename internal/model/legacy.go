package model

import (
	"regexp"
	"slices"
	"strings"
)

// Releases up to schema 3 stored errors as sentences, and one flag for a lost cluster. This file
// turns those into a typed status, and is the only place that reads a reason from prose.

// UpgradeStatus fills in the conditions and reasons of an instance that such a release has written.
// Storage calls it on every read, since that release's replicas still write during a rolling upgrade.
// It changes nothing in an instance that this release has written.
func (i *Instance) UpgradeStatus() {
	i.upgradePendingRetries()
	details := &i.Status.Details
	if i.Condition(ConditionShootPresent).Reason == ReasonShootNotCreated {
		if i.Status.Phase == PhaseDeleted {
			i.setCondition(ConditionShootPresent, ConditionFalse, ReasonShootDeleted, "", i.CreatedAt)
		} else if details.ShootUID != "" {
			i.setCondition(ConditionShootPresent, ConditionTrue, ReasonShootFound, "", i.CreatedAt)
		}
	}
	if i.Listing.Trouble != i.Trouble() {
		i.Status.LastError = legacyError(i.Listing.Trouble)
	}
	if details.LegacyClusterLost && !i.ClusterLost() {
		i.setCondition(ConditionShootDeleting, ConditionUnknown, i.legacyLossReason(), "", i.CreatedAt)
	}
	if i.Status.Provisioned && i.Condition(ConditionProvisioned).Status != ConditionTrue {
		i.deriveConditions(i.CreatedAt) // old rows have no transition times
	}
}

func (i *Instance) upgradePendingRetries() {
	details := &i.Status.Details
	for at, retry := range details.PendingRetries {
		if retry.Reason == "" {
			details.PendingRetries = slices.Clone(details.PendingRetries)
			details.PendingRetries[at].Reason = legacyReason(retry.Error)
		}
	}
}

// legacyLossReason tells a deletion of the broker's own from a Shoot that it found missing.
func (i *Instance) legacyLossReason() Reason {
	last := i.Status.LastError
	failedDeletion := last != nil && (strings.Contains(last.Step, "Delet") || last.Reason == ReasonCancelled)
	if !i.Status.Provisioned || i.Status.Phase == PhaseDeprovisioning || failedDeletion {
		return ReasonDeletionRequested
	}
	return ReasonShootUnconfirmed
}

var (
	legacyStep = regexp.MustCompile(`(?s)^([A-Z][a-z]+(?:_[A-Za-z]+)+): (.*)$`)
	legacyCode = regexp.MustCompile(`ERR_[A-Z_]+`)
)

func legacyError(text string) *LastError {
	if text == "" {
		return nil
	}
	if parts := legacyStep.FindStringSubmatch(text); parts != nil {
		return NewLastError(legacyReason(parts[2]), parts[1], parts[2])
	}
	return NewLastError(legacyReason(text), "", text)
}

// legacyPhrases are the words that those releases put in their errors. The first that matches counts.
var legacyPhrases = []struct {
	words  string
	reason Reason
}{
	{"gave up after", ReasonTimeout},
	{"Gardener gave up", ReasonGardenerFailed},
	{"the garden refused", ReasonGardenRefused},
	{"the garden cannot be reached", ReasonGardenUnreachable},
	{"the Shoot does not exist", ReasonShootNotFound},
	{"someone is deleting the Shoot", ReasonShootDeleting},
	{"the Shoot has lost its label", ReasonShootUnlabelled},
	{"the cluster is hibernated", ReasonHibernated},
	{"in the management cluster", ReasonManagementError},
	{"has no account for it", ReasonNoAccountAvailable},
	{"internal error", ReasonInternalError},
}

func legacyReason(text string) Reason {
	if strings.HasPrefix(text, "cancelled by the operator") {
		return ReasonCancelled
	}
	reason := ReasonUnknown
	for _, phrase := range legacyPhrases {
		if strings.Contains(text, phrase.words) {
			reason = phrase.reason
			break
		}
	}
	return GardenerReason(legacyCode.FindAllString(text, -1), reason)
}
