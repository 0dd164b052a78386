package model

import (
	"slices"
	"time"
)

// PendingRetry is a step that is retried in the background until it succeeds.
type PendingRetry struct {
	Name     string    `json:"name"`
	Reason   Reason    `json:"reason"`
	Error    string    `json:"error"`
	Since    time.Time `json:"since"`
	Failures int       `json:"failures"`
	// RetryAt is when the back-off ends. It is zero until the step has failed in the background.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// AwaitsWaking reports whether the step only waits for the cluster to wake from hibernation.
func (r PendingRetry) AwaitsWaking() bool { return r.Reason == ReasonHibernated }

// Blocked reports whether the step could not be tried, because of hibernation or an outage.
func (r PendingRetry) Blocked() bool { return r.AwaitsWaking() || r.Reason.IsOutage() }

// PendingRetry returns the pending retry of a step, if it has one.
func (d *Details) PendingRetry(step string) (PendingRetry, bool) {
	for _, retry := range d.PendingRetries {
		if retry.Name == step {
			return retry, true
		}
	}
	return PendingRetry{}, false
}

// HasPendingRetry reports whether a step is being retried in the background.
func (d *Details) HasPendingRetry(step string) bool {
	_, has := d.PendingRetry(step)
	return has
}

// AddPendingRetry records that a step did not succeed, and returns how often in a row.
func (i *Instance) AddPendingRetry(step string, reason Reason, message string, now time.Time) (failures int) {
	retries := slices.Clone(i.Status.Details.PendingRetries)
	at := slices.IndexFunc(retries, func(r PendingRetry) bool { return r.Name == step })
	if at < 0 {
		at = len(retries)
		retries = append(retries, PendingRetry{Name: step, Since: now})
	}
	if retries[at].Blocked() && retries[at].Reason != reason {
		retries[at].Failures = 0 // the obstacle is gone, so the back-off starts again
	}
	retries[at].Reason = reason
	retries[at].Error = message
	retries[at].Failures++
	i.Status.Details.PendingRetries = retries
	return retries[at].Failures
}

// DropPendingRetry records that a step has succeeded, or is not needed any more.
func (i *Instance) DropPendingRetry(step string) {
	details := &i.Status.Details
	if details.HasPendingRetry(step) {
		details.PendingRetries = slices.DeleteFunc(slices.Clone(details.PendingRetries), func(r PendingRetry) bool { return r.Name == step })
	}
}

// ScheduleRetry records when a step's pending retry is due.
func (i *Instance) ScheduleRetry(step string, at time.Time) {
	retries := slices.Clone(i.Status.Details.PendingRetries)
	for n := range retries {
		if retries[n].Name == step {
			retries[n].RetryAt = at
		}
	}
	i.Status.Details.PendingRetries = retries
}

// Dismiss drops a step's pending retry, and keeps the step from running in the background until the
// instance's next operation begins.
func (i *Instance) Dismiss(step string) {
	i.DropPendingRetry(step)
	details := &i.Status.Details
	if !slices.Contains(details.Dismissed, step) {
		details.Dismissed = append(slices.Clone(details.Dismissed), step)
	}
}
