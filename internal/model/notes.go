package model

import (
	"slices"
	"strings"
	"time"
)

// Notes is what steps remember about a runtime from one run to the next. Only the worker that
// holds the runtime's lease writes it.
type Notes struct {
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
	// Unsettled lists the fields that an update may have left on the Shoot without succeeding.
	Unsettled []Field `json:"unsettled,omitempty"`
	// Skipped lists the steps that were given up on and have not succeeded since.
	Skipped []SkippedStep `json:"skipped,omitempty"`
}

// Unsettle records that fields are about to be written.
func (n *Notes) Unsettle(fields []Field) {
	n.Unsettled = slices.Compact(slices.Sorted(slices.Values(slices.Concat(n.Unsettled, fields))))
}

// SkippedStep is a step that a runtime is still owed.
type SkippedStep struct {
	Name     string    `json:"name"`
	Error    string    `json:"error"`
	Since    time.Time `json:"since"`
	Failures int       `json:"failures"`
}

// AwaitsWaking reports whether nothing is wrong but that the cluster sleeps.
func (s SkippedStep) AwaitsWaking() bool { return strings.Contains(s.Error, ErrHibernated.Error()) }

// Skip records that a step did not succeed, and returns its entry.
func (n *Notes) Skip(step, cause string, now time.Time) SkippedStep {
	at := n.indexOf(step)
	if at < 0 {
		at = len(n.Skipped)
		n.Skipped = append(n.Skipped, SkippedStep{Name: step, Since: now})
	}
	n.Skipped[at].Error = cause
	n.Skipped[at].Failures++
	return n.Skipped[at]
}

// Settle records that a step has succeeded.
func (n *Notes) Settle(step string) {
	if at := n.indexOf(step); at >= 0 {
		n.Skipped = slices.Delete(n.Skipped, at, at+1)
	}
}

// Owes reports whether a step was skipped and has not succeeded since.
func (n *Notes) Owes(step string) bool { return n.indexOf(step) >= 0 }

func (n *Notes) indexOf(step string) int {
	return slices.IndexFunc(n.Skipped, func(s SkippedStep) bool { return s.Name == step })
}
