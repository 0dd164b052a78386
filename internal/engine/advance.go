package engine

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// advance runs the operation's steps for as long as each leads straight to the next.
func (t *turn) advance(ctx context.Context) error {
	t.reportPassed()
	for t.next != nil {
		op := t.task.Operation
		result, err := t.run(ctx, t.next)
		if _, expired := limit(op.Current(), result); expired && result.verdict == wait {
			t.task.BypassCache = true
			result, err = t.run(ctx, t.next)
			t.task.BypassCache = false
		}
		if err != nil {
			return err
		}
		at := len(op.Steps) - 1
		if err := t.commit(ctx, func(ctx context.Context, tx *storage.Tx) error { return t.record(ctx, tx, &result) }); err != nil {
			return err
		}
		t.report(op.Steps[at], result)
	}
	t.task.Operation = nil
	return nil
}

// record stores a step's result, and chooses what follows from it.
func (t *turn) record(ctx context.Context, tx *storage.Tx, result *Result) error {
	instance, op := t.task.Instance, t.task.Operation
	t.next = nil
	if !instance.Busy() || instance.LatestOperationID != op.ID || instance.Retries != t.retries {
		// Superseded or cancelled while the step ran; whoever did that has woken the runtime.
		if instance.Status.Phase == model.PhaseReady && !instance.Usable() {
			instance.Status.Phase = model.PhaseFailed
		}
		return nil
	}
	step := op.Current()
	instance.Status.Trouble = ""
	if err := t.settle(ctx, tx, step.Name, result); err != nil {
		return err
	}
	t.due = endRun(step, *result, tx.Now)
	switch step.State {
	case model.StepRetrying, model.StepBlocked:
		instance.Status.Trouble = step.Name + ": " + step.Error
	case model.StepFailed:
		instance.Finish(op, model.Failed, step.Name+": "+step.Error, tx.Now)
	case model.StepSkipped:
		instance.Status.Details.Skip(step.Name, step.Error, tx.Now)
		t.proceed(tx.Now)
	case model.StepDone:
		instance.Status.Details.Settle(step.Name)
		t.proceed(tx.Now)
	}
	if op.State != model.InProgress {
		t.forgive(tx.Now)
	}
	return tx.SaveOperation(op)
}

// enter begins the first of steps that has something to do, and passes over no more than most.
func (t *turn) enter(steps Flow, now time.Time, most int) {
	op := t.task.Operation
	for i, step := range steps {
		beginRun(op, step.Name(), now, t.lease.PauseTotal())
		if optional, is := step.(Optional); !is || i >= most || !optional.ShouldSkip(&t.task) {
			t.next = step
			return
		}
		endRun(op.Current(), Done(), now)
		t.passed = append(t.passed, *op.Current())
	}
}

func (t *turn) proceed(now time.Time) {
	op := t.task.Operation
	op.Resuming = false
	flow := t.config.Flows[op.Kind]
	rest := flow[flow.index(op.Current().Name)+1:]
	if t.enter(rest, now, len(rest)); t.next != nil {
		return
	}
	// Between a failure and its retry, upkeep may have made up for a skipped step with the old parameters.
	instance := t.task.Instance
	for _, step := range op.Steps {
		if op.Kind == model.Update && step.State == model.StepSkipped && !instance.Status.Details.HasPendingRetry(step.Name) {
			instance.Status.Details.Skip(step.Name, step.Error, now)
		}
	}
	instance.Finish(op, model.Succeeded, "", now)
}
