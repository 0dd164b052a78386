package model

import (
	"slices"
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
	// Doomed is set once Gardener has accepted the deletion, which cannot be taken back.
	Doomed bool `json:"doomed,omitempty"`
	// Administered is set once the cluster may have administrators of our making.
	Administered bool `json:"administered,omitempty"`
	// KubeconfigExpiresAt is when the kubeconfig in the runtime's Secret stops working.
	KubeconfigExpiresAt time.Time `json:"kubeconfig_expires_at,omitzero"`
	// Skipped lists the steps that were given up on and have not succeeded since.
	Skipped []SkippedStep `json:"skipped,omitempty"`
}

// SkippedStep is a step that a runtime is still owed.
type SkippedStep struct {
	Name     string    `json:"name"`
	Error    string    `json:"error"`
	Since    time.Time `json:"since"`
	Failures int       `json:"failures"`
}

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
