// Package engine is the step engine. It advances each runtime's operation through its flow, one
// worker at a time, and keeps every result in the database. It knows nothing of Gardener.
package engine

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// Step makes a few short calls and returns. It may be run again at any time, also after it has
// succeeded, and must then do no harm.
type Step interface {
	// Name is stored with operations in flight, so it never changes.
	Name() string
	Run(ctx context.Context, task *Task) Result
}

// Optional is a step that many runtimes have no use for. The engine then records it as done along
// with the step before, which spares a transaction.
type Optional interface {
	ShouldSkip(*Task) bool
}

// Rewinder is a step that relies on an earlier one, whose work may have been undone by the time that
// an operator retries.
type Rewinder interface {
	// Rewind returns the step to go on from.
	Rewind(*model.Instance) Step
}

// Flow is an operation's steps, in order.
type Flow []Step

func (f Flow) index(name string) int {
	for i, step := range f {
		if step.Name() == name {
			return i
		}
	}
	return -1
}

// BackgroundTask is a step that upkeep runs outside any operation: when it is owed because it was skipped,
// or when Due has passed. A zero Due means only when owed.
type BackgroundTask struct {
	Step Step
	Due  time.Time
}

// BackgroundTasks returns the chores that apply to a runtime as it is. It must not wait on anything.
type BackgroundTasks func(instance *model.Instance, now time.Time) []BackgroundTask

// Task is what a step works on. A step touches the database only through Decide: the engine stores what it
// changes in Instance.Notes, Instance.ShootName, Operation.Generation and Operation.Resuming,
// whatever the result.
type Task struct {
	Instance *model.Instance
	// Operation is nil during upkeep.
	Operation *model.Operation
	// Now is the database's time when the run began.
	Now time.Time
	// BypassCache is set when a wait is about to fail on its limit, so that the step may look harder.
	BypassCache bool
	// EndedBindings are due to be removed from the cluster. The engine forgets those that a step
	// adds to Revoked.
	EndedBindings, Revoked []*model.Binding
	// Others are runtimes that a step has news for. The engine wakes them once its result is stored.
	Others []string
}

// Desired returns the configuration to work towards.
func (t *Task) Desired() model.Config {
	if t.Operation != nil {
		return t.Operation.Desired
	}
	return t.Instance.Config
}
