package model

import (
	"time"
)

// RolloutState is where a rollout stands. In none but RolloutRunning does it begin an upgrade, and
// in each it sees those through that it has begun.
type RolloutState string

const (
	RolloutRunning RolloutState = "running"
	RolloutPaused  RolloutState = "paused"
	// RolloutHalted means that a canary has failed, or more runtimes than the budget allows.
	RolloutHalted    RolloutState = "halted"
	RolloutCancelled RolloutState = "cancelled"
	RolloutFinished  RolloutState = "finished"
)

// RolloutPlan is what an operator asks of a rollout.
type RolloutPlan struct {
	Selector Filter `json:"selector"`
	// Each version may be a minor one, which stands for the newest patch that a runtime's plan offers.
	KubernetesVersion string `json:"kubernetes_version,omitempty"`
	ImageVersion      string `json:"image_version,omitempty"`
	// Canaries must all succeed before the first wave. Zero means the default for these three.
	Canaries int `json:"canaries,omitempty"`
	WaveSize int `json:"wave_size,omitempty"`
	Parallel int `json:"parallel,omitempty"`
	// FailureBudget is how many upgrades may fail without halting it.
	FailureBudget       int  `json:"failure_budget"`
	InMaintenanceWindow bool `json:"in_maintenance_window"`
}

// Rollout is the upgrade of many runtimes, one wave after another.
type Rollout struct {
	ID    string `gorm:"primaryKey"`
	State RolloutState
	// Reason says why it is halted, paused or cancelled.
	Reason string
	Plan   RolloutPlan `gorm:"serializer:json"`
	// Accepted counts the failures in spite of which an operator has resumed it.
	Accepted  int
	CreatedBy string
	CreatedAt time.Time `gorm:"autoCreateTime:false"`
	// FinishedAt is set once it will begin nothing more, and nothing that it began is running.
	FinishedAt *time.Time
}

// TargetState is where one runtime of a rollout stands.
type TargetState string

const (
	TargetPending   TargetState = "pending"
	TargetRunning   TargetState = "running"
	TargetSucceeded TargetState = "succeeded"
	TargetFailed    TargetState = "failed"
	// TargetSkipped means that by its turn it was gone or needed nothing, or that the rollout was cancelled.
	TargetSkipped TargetState = "skipped"
)

// CanaryWave comes before all others.
const CanaryWave = 0

// Target is one runtime of a rollout.
type Target struct {
	RolloutID  string `gorm:"primaryKey"`
	RuntimeID  string `gorm:"primaryKey"`
	InstanceID string
	ShootName  string
	// Place is its turn among all the rollout's runtimes.
	Place, Wave int
	State       TargetState
	Upgrade     Upgrade `gorm:"serializer:json"`
	// OperationID is that of the latest attempt, if there has been one.
	OperationID string
	// Detail says why it failed, was skipped or is being passed over.
	Detail string
}

// Upgrade is the versions that one runtime goes from and to. One that it does not go to is empty.
type Upgrade struct {
	FromKubernetes string `json:"from_kubernetes,omitempty"`
	ToKubernetes   string `json:"to_kubernetes,omitempty"`
	FromImage      string `json:"from_image,omitempty"`
	ToImage        string `json:"to_image,omitempty"`
}

// Tally counts a rollout's runtimes by their state.
type Tally struct {
	Pending   int `json:"pending"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Skipped   int `json:"skipped"`
}

// Add counts n more in a state.
func (t *Tally) Add(state TargetState, n int) {
	switch state {
	case TargetPending:
		t.Pending += n
	case TargetRunning:
		t.Running += n
	case TargetSucceeded:
		t.Succeeded += n
	case TargetFailed:
		t.Failed += n
	case TargetSkipped:
		t.Skipped += n
	}
}

// Total counts them all.
func (t Tally) Total() int { return t.Pending + t.Running + t.Succeeded + t.Failed + t.Skipped }
