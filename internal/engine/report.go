package engine

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/trellis-broker/trellis/internal/model"
)

// Observer is told of work once it is committed. Its methods return at once, and change nothing.
type Observer interface {
	// StepRan is called after each run of an operation's step, with the record as the run left it.
	StepRan(instance *model.Instance, op *model.Operation, step model.StepRecord)
	// OperationEnded is called when an operation has ended, in whatever state.
	OperationEnded(instance *model.Instance, op *model.Operation)
}

type noObserver struct{}

func (noObserver) StepRan(*model.Instance, *model.Operation, model.StepRecord) {}
func (noObserver) OperationEnded(*model.Instance, *model.Operation)            {}

func (r *reconciler) logger(step string) *slog.Logger {
	logger := r.config.Logger.With("instance", r.instance.ID, "runtime", r.runtimeID, "step", step)
	if r.run == nil {
		return logger
	}
	op := r.run.op
	logger = logger.With("operation", op.ID, "kind", op.Kind, "request", op.Caller.RequestID)
	if trace := op.Caller.TraceID(); trace != "" {
		logger = logger.With("trace", trace)
	}
	return logger
}

func logPanic(logger *slog.Logger, cause any) {
	logger.Error("a step panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
}

// report tells the log and the observer what the latest transaction did to the operation.
func (r *reconciler) report() {
	op := r.run.op
	for _, step := range r.run.unreported {
		r.logStep(step)
		r.config.Observer.StepRan(r.instance, op, step)
	}
	r.run.unreported = nil
	switch op.State {
	case model.InProgress:
		return
	case model.Failed:
		r.logger(op.Current().Name).Error("operation failed", "reason", op.Reason(), "error", op.Error)
	default:
		r.logger(op.Current().Name).Info("operation succeeded", "seconds", op.FinishedAt.Sub(op.CreatedAt).Seconds())
	}
	r.config.Observer.OperationEnded(r.instance, op)
}

func (r *reconciler) logStep(step model.StepRecord) {
	switch {
	case step.State == model.StepFailed:
		// It is logged as the operation's failure.
	case step.Failures > 0:
		r.logger(step.Name).Warn("step did not succeed", "state", step.State, "attempt", step.Attempts, "reason", step.Reason, "error", step.Error)
	case r.config.Logger.Enabled(context.Background(), slog.LevelDebug):
		r.logger(step.Name).Debug("step ran", "state", step.State, "attempt", step.Attempts)
	}
}
