package engine

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// backstop is how long a waiting step sleeps if nothing wakes it.
const backstop = 5 * time.Minute

// beginRun notes that the named step is about to run, as a new step or once more. A step that has
// ended and is retried gets a new record, and with it a new limit. PauseTotal is how long all work
// has ever been paused.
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
	step.LastRunAt, step.PauseMark = now, pauseTotal
}

// endRun enters a run's result in the step's record. If the step has not ended it returns when to
// run it again.
func endRun(step *model.StepRecord, result Result, now time.Time) (again time.Time) {
	end := func(state model.StepState) time.Time {
		step.State, step.EndedAt, step.Reason = state, now, ""
		return time.Time{}
	}
	if result.err != nil {
		step.Error = result.text()
		step.Failures++
	} else {
		step.Failures = 0
	}
	deadline, expired := limit(step, result)

	switch {
	case result.verdict == done:
		return end(model.StepDone)
	case result.verdict == fail:
		return end(model.StepFailed)
	case result.blocked():
		step.State = model.StepBlocked
		return now.Add(backoff(step.Failures, result.Interval))
	case expired && result.verdict == retryWithoutFail, result.verdict == skip:
		return end(model.StepSkipped)
	case expired:
		step.Error = fmt.Sprintf("gave up after %s: %s", result.Limit, result.text())
		return end(model.StepFailed)
	case result.verdict == wait:
		step.State, step.Reason = model.StepWaiting, result.text()
		return earliest(now.Add(jitter(result.Interval)), deadline)
	default:
		step.State = model.StepRetrying
		return earliest(now.Add(backoff(step.Failures, result.Interval)), deadline)
	}
}

// limit returns when a step's time runs out, and whether its latest run may be its last. Only one
// that began after the deadline may, so a step always gets a last look.
func limit(step *model.StepRecord, result Result) (deadline time.Time, expired bool) {
	deadline = step.StartedAt.Add(result.Limit + step.Blocked)
	if result.verdict != wait {
		deadline = deadline.Add(step.Waited)
	}
	return deadline, !step.LastRunAt.Before(deadline)
}

// backoff doubles from one second with each failure in a row, up to ceiling.
func backoff(failures int, ceiling time.Duration) time.Duration {
	return jitter(min(time.Second<<min(max(failures-1, 0), 20), ceiling))
}

// jitter shortens d by up to a quarter, so that what failed together does not return together.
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
