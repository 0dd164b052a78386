package engine

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// beginRun records that the named step is about to run. A step that has ended and is retried gets a
// new record, and with it a new limit. PauseTotal is the total length of all pauses so far.
func beginRun(op *model.Operation, name string, now time.Time, pauseTotal time.Duration) {
	step := op.Current()
	if step == nil || step.Name != name || !step.EndedAt.IsZero() {
		op.Steps = append(op.Steps, model.StepRecord{Name: name, State: model.StepRunning, StartedAt: now, PauseMark: pauseTotal})
		step = op.Current()
	}
	idle := now.Sub(step.LastRunAt)
	stopped := min(idle, pauseTotal-step.PauseMark)
	switch step.State {
	case model.StepBlocked:
		stopped = idle
	case model.StepWaiting:
		step.Waited += idle - stopped
	}
	step.Blocked += stopped
	step.Attempts++
	step.LastRunAt = now
	step.PauseMark = pauseTotal
}

// endRun records a run's result. It returns when to run the step again, or zero if the step has ended.
func endRun(step *model.StepRecord, result Result, now time.Time) (again time.Time) {
	end := func(state model.StepState) time.Time {
		step.State = state
		step.EndedAt = now
		step.WaitingFor = ""
		return time.Time{}
	}
	step.Reason = result.reason
	if result.failed() {
		step.Error = result.message
		step.Failures++
	} else {
		step.Failures = 0
	}
	recordProgress(step, result)
	deadline := deadlineOf(step, result)
	expired := timedOut(step, result)

	switch {
	case result.outcome == OutcomeDone:
		return end(model.StepDone)
	case result.outcome == OutcomeFail:
		return end(model.StepFailed)
	case result.blocked():
		step.State = model.StepBlocked
		return now.Add(backoff(step.Failures, result.timing.Interval))
	case result.outcome == OutcomeSkip, expired && result.outcome == OutcomeRetryOrSkip:
		return end(model.StepSkipped)
	case expired:
		step.Reason = result.reason.AtTimeLimit()
		step.Error = fmt.Sprintf("gave up after %s: %s", result.timing.Limit, result.message)
		if result.progress != nil {
			step.Error = fmt.Sprintf("gave up after %s without progress: %s", result.timing.Limit, result.message)
		}
		return end(model.StepFailed)
	case result.outcome == OutcomeWait:
		step.State = model.StepWaiting
		step.WaitingFor = result.message
		return earliest(now.Add(jitter(result.timing.Interval)), deadline)
	default:
		step.State = model.StepRetrying
		return earliest(now.Add(backoff(step.Failures, result.timing.Interval)), deadline)
	}
}

// recordProgress starts a wait's limit again if its work has advanced.
func recordProgress(step *model.StepRecord, result Result) {
	if result.progress == nil {
		return
	}
	if furthest := step.Progress.Furthest(*result.progress); furthest != step.Progress {
		step.Progress = furthest
		step.Extended = step.LastRunAt.Sub(step.StartedAt) - step.Blocked
	}
}

// deadlineOf returns when a step's time runs out.
func deadlineOf(step *model.StepRecord, result Result) time.Time {
	deadline := step.StartedAt.Add(result.timing.Limit + step.Blocked)
	if result.outcome != OutcomeWait {
		deadline = deadline.Add(step.Waited)
	}
	if result.progress != nil {
		deadline = deadline.Add(step.Extended)
	}
	return deadline
}

// timedOut reports whether the step's latest run was its last. That run must have begun after the
// deadline, so a step is never failed on old information.
func timedOut(step *model.StepRecord, result Result) bool {
	return !step.LastRunAt.Before(deadlineOf(step, result)) && step.Failures >= result.minFailures
}

// backoff starts at one second, and doubles with each failure in a row, up to ceiling.
func backoff(failures int, ceiling time.Duration) time.Duration {
	return jitter(min(time.Second<<min(max(failures-1, 0), 20), ceiling))
}

// jitter shortens d by up to a quarter, so that steps which failed together are not retried together.
func jitter(d time.Duration) time.Duration {
	return d - rand.N(d/4+1) //nolint:gosec // spreading load needs no secret randomness
}

// earliest returns the earlier of two times, where zero means never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
