package model

import (
	"slices"
	"strings"
	"time"
)

// Details is what steps remember about a runtime from one run to the next. Only the worker that
// holds the runtime's lease writes it.
type Details struct {
	// ShootUID identifies the Shoot once the garden has confirmed that it exists.
	ShootUID string `json:"shoot_uid,omitempty"`
	// Built is set once Gardener has finished creating the cluster. It is stored before anything is
	// written to the management cluster, so without it there is nothing to clean up there.
	Built bool `json:"built,omitempty"`
	// Doomed is set once the Shoot may be being deleted or is gone, which cannot be taken back.
	Doomed bool `json:"doomed,omitempty"`
	// Administered is set once the cluster may have administrators of our making.
	Administered bool `json:"administered,omitempty"`
	// Kyma is set before a Kyma resource is made, and KymaDeleted before it is deleted.
	Kyma        bool `json:"kyma,omitempty"`
	KymaDeleted bool `json:"kyma_deleted,omitempty"`
	// These are about the kubeconfig in the runtime's Secret.
	KubeconfigWrittenAt time.Time `json:"kubeconfig_written_at,omitzero"`
	KubeconfigRenewAt   time.Time `json:"kubeconfig_renew_at,omitzero"`
	KubeconfigExpiresAt time.Time `json:"kubeconfig_expires_at,omitzero"`
	// KubernetesVersion is the Shoot's as last seen. Gardener's maintenance raises it unasked.
	KubernetesVersion string `json:"kubernetes_version,omitempty"`
	// Held is set while the Shoot may have a hibernation that is the broker's and not the customer's.
	Held bool `json:"held,omitempty"`
	// DirtyFields lists the fields that an update may have left on the Shoot without succeeding.
	DirtyFields []Field `json:"unsettled,omitempty"`
	// PendingRetries lists the steps that were given up on and have not succeeded since.
	PendingRetries []PendingRetry `json:"skipped,omitempty"`
}

// MarkDirty records that fields are about to be written.
func (n *Details) MarkDirty(fields []Field) {
	n.DirtyFields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(n.DirtyFields, fields))))
}

// PendingRetry is a step that a runtime is still owed.
type PendingRetry struct {
	Name     string    `json:"name"`
	Error    string    `json:"error"`
	Since    time.Time `json:"since"`
	Failures int       `json:"failures"`
}

// AwaitsWaking reports whether nothing is wrong but that the cluster sleeps.
func (s PendingRetry) AwaitsWaking() bool { return strings.Contains(s.Error, ErrHibernated.Error()) }

// Skip records that a step did not succeed, and returns its entry.
func (n *Details) Skip(step, cause string, now time.Time) PendingRetry {
	at := n.indexOf(step)
	if at < 0 {
		at = len(n.PendingRetries)
		n.PendingRetries = append(n.PendingRetries, PendingRetry{Name: step, Since: now})
	}
	n.PendingRetries[at].Error = cause
	n.PendingRetries[at].Failures++
	return n.PendingRetries[at]
}

// Settle records that a step has succeeded.
func (n *Details) Settle(step string) {
	if at := n.indexOf(step); at >= 0 {
		n.PendingRetries = slices.Delete(n.PendingRetries, at, at+1)
	}
}

// HasPendingRetry reports whether a step was skipped and has not succeeded since.
func (n *Details) HasPendingRetry(step string) bool { return n.indexOf(step) >= 0 }

func (n *Details) indexOf(step string) int {
	return slices.IndexFunc(n.PendingRetries, func(s PendingRetry) bool { return s.Name == step })
}
