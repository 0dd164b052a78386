package engine

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// Change is one of model's transitions, applied to an instance. It can be applied more than once.
type Change func(*model.Instance)

// IntentStore applies a change to the stored instance, in a transaction of its own.
type IntentStore func(context.Context, Change) error

// ErrOperationEnded means that the operation was cancelled or superseded while its step ran.
var ErrOperationEnded = errors.New("the operation has ended")

// Task is what one run of a step works on.
type Task struct {
	// Instance is a copy, as it was when the run began. A step changes it only through Record and RecordIntent.
	Instance *model.Instance
	// Operation is nil in the background. A step may set its Generation and Resuming.
	Operation *model.Operation
	// Now is the database's time when the run began.
	Now time.Time
	// BypassCache is true for the last run before a wait fails on its limit. The step must then not trust a watch.
	BypassCache bool

	stored      model.Instance
	changes     []Change
	storeIntent IntentStore
}

// NewTask returns a task for one run of a step.
func NewTask(instance model.Instance, op *model.Operation, now time.Time, storeIntent IntentStore) *Task {
	return &Task{Instance: &instance, Operation: op, Now: now, stored: instance, storeIntent: storeIntent}
}

// Desired returns the configuration to work towards.
func (t *Task) Desired() model.Config {
	if t.Operation != nil {
		return t.Operation.Desired
	}
	return t.Instance.Config
}

// Record applies a change to the task's instance now, and to the stored one together with the step's
// result, whatever that is.
func (t *Task) Record(change Change) {
	change(t.Instance)
	t.changes = append(t.changes, change)
}

// RecordIntent stores a change before it returns. A step calls it before a call whose effect must be
// remembered even if the process dies, and makes that call only if there is no error. An intent that
// is stored already costs nothing.
func (t *Task) RecordIntent(ctx context.Context, change Change) error {
	changed := t.stored
	change(&changed)
	if !reflect.DeepEqual(changed, t.stored) {
		if err := t.storeIntent(ctx, change); err != nil {
			return err
		}
		t.stored = changed
	}
	t.Record(change) // changes are replayed in order at commit
	return nil
}
