// Package engine runs operations. It advances each runtime's operation through its flow, one worker
// at a time, then runs the runtime's background tasks, and stores every result in the database.
// It knows nothing of Shoots or bindings.
package engine

import (
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// Step makes a few short calls and returns. It must be idempotent: it can be run again at any time,
// also after it has succeeded.
type Step interface {
	// Name is stored with operations in flight, so it never changes.
	Name() string
	Run(ctx context.Context, task *Task) Result
}

// Optional is a step that many runtimes do not need. If it should be skipped, the engine records it
// as done together with the step before, which saves a transaction.
type Optional interface {
	ShouldSkip(*Task) bool
}

// Rewinder is a step that relies on an earlier one, whose work may have been undone by the time that
// an operator retries.
type Rewinder interface {
	// Rewind returns the step at which the retry starts.
	Rewind(*model.Instance) Step
}

// ClusterCaller is a step that calls into a customer's cluster, which may hang. Such calls get a bounded
// share of the workers. In the background, an event does not cut their back-off short.
type ClusterCaller interface {
	CallsCluster(*model.Instance) bool
}

// Essential marks a background task that a pause can spare, and that no operator can dismiss.
type Essential interface {
	Essential()
}

// Flow is an operation's steps, in order.
type Flow []Step

func (f Flow) index(name string) int {
	return slices.IndexFunc(f, func(step Step) bool { return step.Name() == name })
}

// BackgroundTask is a step that also runs outside operations. It has no time limit there: if it does
// not succeed, it gets a pending retry, which shows in the runtime's status until it does.
type BackgroundTask interface {
	Step
	// Schedule says when the task must run for an instance. It must not wait on anything.
	Schedule(instance *model.Instance, now time.Time) Schedule
}

// Schedule says when a background task runs. The zero value is NotNeeded.
type Schedule struct {
	needed, postponed bool
	requested         bool
	at, urgentAt      time.Time
	minInterval       time.Duration
}

// NotNeeded is the schedule of a task that does not apply to the instance. Its pending retry is
// dropped as soon as no operation is running.
func NotNeeded() Schedule { return Schedule{} }

// Postponed is the schedule of a task that must not run for now. Its pending retry is kept.
func Postponed() Schedule { return Schedule{needed: true, postponed: true} }

// IfRetryPending is the schedule of a task that runs only while it has a pending retry.
func IfRetryPending() Schedule { return Schedule{needed: true} }

// At is the schedule of a task that runs at a time, and while it has a pending retry.
// With the zero time it is IfRetryPending.
func At(due time.Time) Schedule { return Schedule{needed: true, at: due} }

// NowIf is At(now) if due is true, and otherwise IfRetryPending.
func NowIf(due bool, now time.Time) Schedule {
	if due {
		return At(now)
	}
	return IfRetryPending()
}

// AtMostEvery sets the pause before a task that is still due after it has succeeded runs again.
// The default is one second.
func (s Schedule) AtMostEvery(interval time.Duration) Schedule {
	s.minInterval = interval
	return s
}

// Requested marks a task that someone is waiting for, which gives it the workers of requests.
func (s Schedule) Requested() Schedule {
	s.requested = true
	return s
}

// UrgentAt sets when the task moves ahead of routine background work, if it has not succeeded by then.
func (s Schedule) UrgentAt(at time.Time) Schedule {
	s.urgentAt = at
	return s
}

// Needed reports whether the task applies to the instance at all.
func (s Schedule) Needed() bool { return s.needed }

// Due reports whether the task must run at now.
func (s Schedule) Due(hasPendingRetry bool, now time.Time) bool {
	return s.runnable() && (hasPendingRetry || !s.at.IsZero() && !s.at.After(now))
}

func (s Schedule) runnable() bool { return s.needed && !s.postponed }
