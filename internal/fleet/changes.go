package fleet

import (
	"time"
)

// These are the requests and replies of the changes that package lifecycle makes.

// KubeconfigRequest asks for a kubeconfig that lasts ten minutes, unless it says otherwise.
type KubeconfigRequest struct {
	ExpirationSeconds int `json:"expiration_seconds,omitempty"`
}

// Kubeconfig is every right in a cluster, for a short time.
type Kubeconfig struct {
	Kubeconfig string    `json:"kubeconfig"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// Renewal is a request for a fresh Secret. It is done once the Secret's written_at is not before AskedAt.
type Renewal struct {
	RuntimeID string    `json:"runtime_id"`
	AskedAt   time.Time `json:"asked_at"`
}

// Migration asks for a control plane to be moved.
type Migration struct {
	Seed string `json:"seed"`
}

// TrialExtension adds to a trial.
type TrialExtension struct {
	// By is a length of time such as 7d or 36h, counted from the expiry or from now, whichever is later.
	By string `json:"by"`
}

// Rotation is the result of re-encrypting. While More is set, the call is to be made again.
type Rotation struct {
	Key     string `json:"key"`
	Rotated int    `json:"rotated"`
	More    bool   `json:"more"`
}

// Repair is what was found of one runtime, and what has been begun about it. With no findings, nothing has.
type Repair struct {
	Findings []Finding `json:"findings"`
	// Operation sets the Shoot back and writes the Secret. Renewal only writes the Secret.
	Operation *Operation `json:"operation,omitempty"`
	Renewal   *Renewal   `json:"renewal,omitempty"`
}
