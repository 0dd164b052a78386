package telemetry

import (
	"cmp"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/trellis-broker/trellis/internal/model"
)

// StepRan counts a step's run. A step that has ended becomes a span of the request that began its
// operation, from its first run on, whichever replicas ran it.
func (t *Telemetry) StepRan(instance *model.Instance, op *model.Operation, step model.StepRecord) {
	t.stepRuns.WithLabelValues(step.Name, string(step.State)).Inc()
	if !step.EndedAt.IsZero() {
		t.stepEnded(instance, op, step)
	}
}

func (t *Telemetry) stepEnded(instance *model.Instance, op *model.Operation, step model.StepRecord) {
	t.stepTime.WithLabelValues(step.Name, string(step.State)).Observe(step.EndedAt.Sub(step.StartedAt).Seconds())
	if t.tracer == nil || op.Caller.Trace == "" {
		return
	}
	_, span := t.tracer.Start(parentOf(op.Caller.Trace), step.Name, trace.WithTimestamp(step.StartedAt), trace.WithAttributes(
		attribute.String("trellis.instance", instance.ID), attribute.String("trellis.runtime", instance.RuntimeID),
		attribute.String("trellis.operation", op.ID), attribute.String("trellis.kind", string(op.Kind)),
		attribute.String("trellis.step.state", string(step.State)), attribute.Int("trellis.step.attempts", step.Attempts)))
	if step.State != model.StepDone {
		span.SetStatus(codes.Error, step.Error)
	}
	span.End(trace.WithTimestamp(step.EndedAt))
}

// OperationEnded counts an operation under its result and cause.
func (t *Telemetry) OperationEnded(instance *model.Instance, op *model.Operation) {
	t.operations.WithLabelValues(string(op.Kind), instance.PlanName, string(op.State), causeOf(op)).Inc()
	if op.State == model.Succeeded {
		t.operationTime.WithLabelValues(string(op.Kind), instance.PlanName).Observe(op.FinishedAt.Sub(op.CreatedAt).Seconds())
	}
	if step := op.Current(); step != nil && step.State == model.StepAbandoned {
		t.stepEnded(instance, op, *step)
	}
}

// causes gives the label cause its released values, for the reasons that have one.
var causes = map[model.Reason]string{
	model.ReasonTimeout:        "limit",
	model.ReasonGardenerFailed: "gardener",
	model.ReasonGardenRefused:  "refused",
	model.ReasonShootNotFound:  "shoot_gone",
	model.ReasonShootDeleting:  "shoot_gone",
	model.ReasonInternalError:  "internal",
}

func causeOf(op *model.Operation) string {
	reason := op.Reason()
	switch {
	case op.State != model.Failed:
		return "none"
	case reason.IsGardenerCode():
		return string(reason)
	}
	return cmp.Or(causes[reason], "other")
}
