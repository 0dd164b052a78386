package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Outcome is the kind of a step's result.
type Outcome string

const (
	OutcomeDone        Outcome = "done"
	OutcomeWait        Outcome = "wait"
	OutcomeRetry       Outcome = "retry"
	OutcomeRetryOrSkip Outcome = "retry or skip"
	OutcomeSkip        Outcome = "skip"
	OutcomeFail        Outcome = "fail"
	OutcomeDecide      Outcome = "decide"
)

// What a step gets unless it, or the operator, says otherwise.
const (
	DefaultRetryInterval = time.Minute
	DefaultRetryLimit    = 5 * time.Minute
	// waitInterval is how long a waiting step sleeps if no event enqueues its runtime.
	waitInterval = 5 * time.Minute
)

// Result tells the engine what to do after a step has run.
type Result struct {
	outcome Outcome
	reason  model.Reason
	// message is what the step waits for, or its error.
	message  string
	timing   Timing
	decision Decision
	// minFailures is how many runs in a row must fail before the limit can end the step.
	minFailures int
	// countOutages is true if the step's clock keeps running during an outage.
	countOutages bool
	// progress is nil unless progress extends the limit of a wait.
	progress *model.Progress
}

// Timing bounds a step.
type Timing struct {
	// Interval is the longest pause between runs. The back-off starts near one second, and doubles.
	Interval time.Duration
	// Limit counts from the step's first run.
	Limit time.Duration
}

// Done records the step, and runs the next at once.
func Done() Result { return Result{outcome: OutcomeDone} }

// Wait frees the worker until an event enqueues the runtime, or five minutes have passed. At the
// limit the operation fails.
func Wait(reason model.Reason, message string, limit time.Duration) Result {
	return Result{outcome: OutcomeWait, reason: reason, message: clip(message), timing: Timing{waitInterval, limit}}
}

// Retry runs the step again later. At the limit the operation fails. While the reason is an outage,
// the time does not count.
func Retry(reason model.Reason, err error) Result {
	return failure(OutcomeRetry, reason, err)
}

// RetryOrSkip is Retry for a step that must not fail its operation. At the limit the step is
// skipped, and retried in the background.
func RetryOrSkip(reason model.Reason, err error) Result {
	return failure(OutcomeRetryOrSkip, reason, err)
}

// Skip skips the step at once, and retries it in the background. It is for an obstacle that outlasts
// any limit, such as hibernation.
func Skip(reason model.Reason, err error) Result {
	return failure(OutcomeSkip, reason, err).Every(time.Hour)
}

// Fail ends the operation now. In the background it is a retry.
func Fail(reason model.Reason, err error) Result {
	return failure(OutcomeFail, reason, err).Every(waitInterval)
}

func failure(outcome Outcome, reason model.Reason, err error) Result {
	return Result{outcome: outcome, reason: reason, message: clip(err.Error()), timing: Timing{DefaultRetryInterval, DefaultRetryLimit}}
}

// Every sets the longest pause between runs.
func (r Result) Every(interval time.Duration) Result {
	r.timing.Interval = interval
	return r
}

// Within sets the time limit.
func (r Result) Within(limit time.Duration) Result {
	r.timing.Limit = limit
	return r
}

// CountingOutages keeps the step's clock running during an outage. It is for a step that the operation
// should go on without, whatever the cause.
func (r Result) CountingOutages() Result {
	r.countOutages = true
	return r
}

// WhileProgressing makes a wait's limit count from the last time that its work advanced. A limit that the
// operator has set still counts from the step's first run.
func (r Result) WhileProgressing(seen model.Progress) Result {
	r.progress = &seen
	return r
}

// Decision is the part of a step that writes to the database. It may change the instance that it is
// given, which is locked and current, and must call no other system. An error rolls it back, and the
// step is retried.
type Decision func(ctx context.Context, tx *Tx, instance *model.Instance) (Result, error)

// Tx is the transaction in which a decision is made.
type Tx struct {
	*storage.Tx
	// Engine lets a decision start an operation, or enqueue other runtimes.
	Engine *Engine
}

// Decide leaves the result to a decision. That runs in the transaction which records the result, so
// never for a worker that has lost its lease, and never for an operation that has ended.
func Decide(decision Decision) Result { return Result{outcome: OutcomeDecide, decision: decision} }

// Outcome returns the kind of the result.
func (r Result) Outcome() Outcome { return r.outcome }

// Reason returns why the step is not done, or "".
func (r Result) Reason() model.Reason { return r.reason }

// IsDone lets a step that calls another tell whether to go on.
func (r Result) IsDone() bool { return r.outcome == OutcomeDone }

func (r Result) failed() bool { return r.outcome != OutcomeDone && r.outcome != OutcomeWait }

func (r Result) blocked() bool {
	return r.reason.IsOutage() && r.outcome != OutcomeFail && !r.countOutages
}

// overriddenBy applies the operator's settings for a step.
func (r Result) overriddenBy(timing Timing) Result {
	r.timing.Interval = cmp.Or(timing.Interval, r.timing.Interval)
	if timing.Limit != 0 {
		r.timing.Limit, r.progress = timing.Limit, nil
	}
	return r
}

// maxMessage keeps a description far below the 10,000 characters that Cloud Controller accepts.
const maxMessage = 4000

func clip(message string) string { return model.Shorten(message, maxMessage) }
