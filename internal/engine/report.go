package engine

import (
	"context"
	"log/slog"

	"github.com/trellis-broker/trellis/internal/model"
)

// Observer is told of work once it is committed. Its methods return at once, and change nothing.
type Observer interface {
	// StepRan is called after each run of an operation's step, with the record as the run left it.
	StepRan(instance *model.Instance, op *model.Operation, step model.StepRecord)
	// OperationEnded is called when an operation has ended, in whatever state.
	OperationEnded(instance *model.Instance, op *model.Operation)
}

func (t *turn) logger(step string) *slog.Logger {
	logger := t.config.Logger.With("instance", t.task.Instance.ID, "runtime", t.runtimeID, "step", step)
	if op := t.task.Operation; op != nil {
		logger = logger.With("operation", op.ID, "kind", op.Kind, "request", op.Caller.RequestID)
		if trace := op.Caller.TraceID(); trace != "" {
			logger = logger.With("trace", trace)
		}
	}
	return logger
}

// report tells the log and the observer of a step's run.
func (t *turn) report(step model.StepRecord, result Result) {
	op := t.task.Operation
	switch {
	case op.State == model.Failed:
		t.logger(step.Name).Error("operation failed", "error", op.Error)
	case result.err != nil:
		t.logger(step.Name).Warn("step did not succeed", "state", step.State, "attempt", step.Attempts, "error", result.text())
	case t.config.Logger.Enabled(context.Background(), slog.LevelDebug):
		t.logger(step.Name).Debug("step ran", "state", step.State, "attempt", step.Attempts)
	}
	if op.State == model.Succeeded {
		t.logger(step.Name).Info("operation succeeded", "seconds", op.FinishedAt.Sub(op.CreatedAt).Seconds())
	}
	if observer := t.config.Observer; observer != nil {
		observer.StepRan(t.task.Instance, op, step)
		t.reportPassed()
		if op.State != model.InProgress {
			observer.OperationEnded(t.task.Instance, op)
		}
	}
}

func (t *turn) reportPassed() {
	for _, step := range t.passed {
		if observer := t.config.Observer; observer != nil {
			observer.StepRan(t.task.Instance, t.task.Operation, step)
		}
	}
	t.passed = nil
}
