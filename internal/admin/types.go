package admin

import (
	"encoding/json"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// Message is the body of a probe's answer, and of every error.
type Message struct {
	Description string `json:"description"`
}

// RuntimeList is one page of runtimes. NextCursor is empty on the last.
type RuntimeList struct {
	Runtimes   []Runtime `json:"runtimes"`
	NextCursor string    `json:"next_cursor,omitempty"`
}

// Runtime is an instance and its cluster.
type Runtime struct {
	InstanceID   string              `json:"instance_id"`
	RuntimeID    string              `json:"runtime_id"`
	Name         string              `json:"name,omitempty"`
	State        model.InstanceState `json:"state"`
	PlanID       string              `json:"plan_id"`
	Plan         string              `json:"plan"`
	Provider     string              `json:"provider"`
	Region       string              `json:"region"`
	Tenant       model.Tenant        `json:"tenant"`
	Shoot        Shoot               `json:"shoot"`
	Secret       Secret              `json:"secret"`
	SkippedSteps []model.SkippedStep `json:"skipped_steps"`
	CreatedAt    time.Time           `json:"created_at"`
	DeletedAt    *time.Time          `json:"deleted_at,omitempty"`
}

// RuntimeStatus is a runtime with its parameters and its newest operations, the latest first.
type RuntimeStatus struct {
	Runtime
	Parameters json.RawMessage `json:"parameters,omitempty"`
	Operations []Operation     `json:"operations"`
}

// Shoot is what the watch knows of a runtime's Shoot.
type Shoot struct {
	Name   string `json:"name"`
	Exists bool   `json:"exists"`
	// Stale says why the other fields may be out of date.
	Stale             string `json:"stale,omitempty"`
	Seed              string `json:"seed,omitempty"`
	KubernetesVersion string `json:"kubernetes_version,omitempty"`
	Hibernated        bool   `json:"hibernated"`
	// Status is Gardener's last operation and its state, such as "Create Succeeded".
	Status      string `json:"status,omitempty"`
	Description string `json:"description,omitempty"`
}

// Secret is a runtime's kubeconfig Secret in the management cluster.
type Secret struct {
	Name      string    `json:"name"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Operation is one run of a flow.
type Operation struct {
	ID          string               `json:"id"`
	InstanceID  string               `json:"instance_id"`
	RuntimeID   string               `json:"runtime_id"`
	Kind        model.Kind           `json:"kind"`
	Origin      model.Origin         `json:"origin"`
	RequestedBy string               `json:"requested_by,omitempty"`
	State       model.OperationState `json:"state"`
	Description string               `json:"description"`
	CreatedAt   time.Time            `json:"created_at"`
	FinishedAt  *time.Time           `json:"finished_at,omitempty"`
	Steps       []Step               `json:"steps"`
}

// Step is one step of an operation that has begun.
type Step struct {
	Name      string          `json:"name"`
	State     model.StepState `json:"state"`
	StartedAt time.Time       `json:"started_at"`
	EndedAt   time.Time       `json:"ended_at,omitzero"`
	Attempts  int             `json:"attempts"`
	// Error is the latest, and stays after the step has succeeded.
	Error string `json:"error,omitempty"`
}
