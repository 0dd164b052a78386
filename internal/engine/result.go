package engine

import (
	"context"
	"errors"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

type verdict int

const (
	done verdict = iota + 1
	wait
	retry
	retryWithoutFail
	skip
	fail
)

// Result is what a step tells the engine to do next.
type Result struct {
	verdict verdict
	reason  string
	err     error
	Timing
	decision Decision
}

// Timing bounds a step. Limit counts from the step's first run. Interval is the ceiling of a
// jittered back-off that starts near one second.
type Timing struct {
	Interval time.Duration
	Limit    time.Duration
}

// Done records the step and runs the next at once.
func Done() Result { return Result{verdict: done} }

// Wait frees the worker until the runtime is woken, with a slow timer as a backstop. At the limit
// the operation fails.
func Wait(reason string, limit time.Duration) Result {
	return Result{verdict: wait, reason: reason, Timing: Timing{Interval: backstop, Limit: limit}}
}

// RetryOperation runs the step again later. At the limit the operation fails with the last error.
func RetryOperation(err error, interval, limit time.Duration) Result {
	return Result{verdict: retry, err: err, Timing: Timing{interval, limit}}
}

// RetryOperationWithoutFail runs the step again later. At the limit the step is recorded as
// skipped, for upkeep to make up for, and the operation goes on.
func RetryOperationWithoutFail(err error, interval, limit time.Duration) Result {
	return Result{verdict: retryWithoutFail, err: err, Timing: Timing{interval, limit}}
}

// Skip is RetryOperationWithoutFail for an obstacle that retrying cannot outlast.
func Skip(err error) Result {
	return Result{verdict: skip, err: err, Timing: Timing{Interval: time.Hour}}
}

// Fail ends the operation now.
func Fail(err error) Result { return Result{verdict: fail, err: err} }

// Decision is the part of a step that needs the database. It changes the instance that it is given,
// which is locked and fresh, and calls no other system. An error undoes it, and the step is run again.
type Decision func(ctx context.Context, tx *storage.Tx, instance *model.Instance) (Result, error)

// Decide leaves the result to a decision, which is made in the very transaction that records it: so
// not by a worker that has lost its lease, and not for an operation that has been superseded.
func Decide(decision Decision) Result { return Result{decision: decision} }

// IsDone lets a step that runs another tell whether to go on.
func (r Result) IsDone() bool { return r.verdict == done }

// outage is an error that says nothing about the operation, only that a system it needs is down.
// Retrying one never trips a limit, and the time it lasts is not counted.
type outage interface {
	error
	Outage()
}

func (r Result) blocked() bool {
	_, is := errors.AsType[outage](r.err)
	return is && r.verdict != fail
}

// maxText keeps a description far below the 10,000 characters that Cloud Controller accepts.
const maxText = 4000

// text returns the result's error or reason in a form that any database can store.
func (r Result) text() string {
	text := r.reason
	if r.err != nil {
		text = r.err.Error()
	}
	if len(text) > maxText {
		return model.Clip(text, maxText) + "…"
	}
	return model.Clip(text, maxText)
}
