package model

import (
	"slices"
	"time"
)

// Details is what steps remember about a runtime from one run to the next.
type Details struct {
	// ShootUID identifies the Shoot once the garden has confirmed that it exists.
	ShootUID string `json:"shoot_uid,omitempty"`
	// KubernetesVersion is the Shoot's as last seen. Gardener's maintenance can raise it at any time.
	KubernetesVersion string `json:"kubernetes_version,omitempty"`

	// These are about the kubeconfig in the runtime's Secret.
	KubeconfigWrittenAt time.Time `json:"kubeconfig_written_at,omitzero"`
	KubeconfigRenewAt   time.Time `json:"kubeconfig_renew_at,omitzero"`
	KubeconfigExpiresAt time.Time `json:"kubeconfig_expires_at,omitzero"`

	Intents
	// DirtyFields lists the fields that an update may have changed on the Shoot without succeeding.
	// Like an intent, a field is stored here before it is written.
	DirtyFields []Field `json:"unsettled,omitempty"`
	// PendingRetries lists the steps that were skipped or failed in the background, and have not succeeded since.
	PendingRetries []PendingRetry `json:"skipped,omitempty"`

	// LegacyClusterLost repeats Instance.ClusterLost for the replicas of releases without conditions.
	LegacyClusterLost bool `json:"doomed,omitempty"`
}

// Intents says what the broker may have done outside its database. Each is stored before the call
// that it covers, so that a crash cannot make the broker forget something that it must undo.
type Intents struct {
	// ManagementObjects is true if the management cluster may have objects of the runtime.
	ManagementObjects bool `json:"built,omitempty"`
	// Administrators is true if the cluster may have administrators that the broker has added.
	Administrators bool `json:"administered,omitempty"`
	// Kyma is true if the runtime may have a Kyma resource.
	Kyma bool `json:"kyma,omitempty"`
	// KymaDeletion is true if the broker may have deleted that resource, and has not restored it.
	KymaDeletion bool `json:"kyma_deleted,omitempty"`
	// HoldHibernation is true if the Shoot may be hibernated because of a hold, and not by its customer.
	HoldHibernation bool `json:"held,omitempty"`
}

// PendingRetry is a step that is retried in the background until it succeeds.
type PendingRetry struct {
	Name     string    `json:"name"`
	Reason   Reason    `json:"reason"`
	Error    string    `json:"error"`
	Since    time.Time `json:"since"`
	Failures int       `json:"failures"`
}

// AwaitsWaking reports whether the step only waits for the cluster to wake from hibernation.
func (r PendingRetry) AwaitsWaking() bool { return r.Reason == ReasonHibernated }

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

// MarkDirty records that fields are about to be written to the Shoot.
func (i *Instance) MarkDirty(fields []Field) {
	dirty := slices.Concat(i.Status.Details.DirtyFields, fields)
	slices.Sort(dirty)
	i.Status.Details.DirtyFields = slices.Compact(dirty)
}

// KubeconfigWritten records that the runtime's Secret has a new kubeconfig.
func (i *Instance) KubeconfigWritten(now, renewAt, expiresAt time.Time) {
	details := &i.Status.Details
	details.KubeconfigWrittenAt = now
	details.KubeconfigRenewAt = renewAt
	details.KubeconfigExpiresAt = expiresAt
}

// IntendManagementObjects records that objects are about to be written to the management cluster.
func (i *Instance) IntendManagementObjects() { i.Status.Details.ManagementObjects = true }

// IntendAdministrators records that administrators are about to be added to the cluster.
func (i *Instance) IntendAdministrators() { i.Status.Details.Administrators = true }

// IntendKyma records that the Kyma resource is about to be written.
func (i *Instance) IntendKyma() { i.Status.Details.Kyma = true }

// IntendKymaDeletion records that the Kyma resource is about to be deleted.
func (i *Instance) IntendKymaDeletion() { i.Status.Details.KymaDeletion = true }

// KymaWritten records that the Kyma resource exists.
func (i *Instance) KymaWritten() { i.Status.Details.KymaDeletion = false }

// IntendHoldHibernation records that the Shoot is about to be hibernated because of a hold.
func (i *Instance) IntendHoldHibernation() { i.Status.Details.HoldHibernation = true }

// HoldLifted records that the Shoot has its customer's own hibernation settings again.
func (i *Instance) HoldLifted() { i.Status.Details.HoldHibernation = false }
