package telemetry

import (
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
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

var gardenerCodes = []gardener.ErrorCode{
	gardener.ErrorInfraUnauthenticated, gardener.ErrorInfraUnauthorized, gardener.ErrorInfraQuotaExceeded,
	gardener.ErrorInfraRateLimitsExceeded, gardener.ErrorInfraDependencies, gardener.ErrorRetryableInfraDependencies,
	gardener.ErrorInfraResourcesDepleted, gardener.ErrorCleanupClusterResources, gardener.ErrorConfigurationProblem,
	gardener.ErrorRetryableConfigurationProblem, gardener.ErrorProblematicWebhook,
}

// ourCauses are told by the words that the broker itself puts in an operation's error.
var ourCauses = []struct{ words, cause string }{
	{"gave up after", "limit"},
	{"Gardener gave up", "gardener"},
	{"the garden refused", "refused"},
	{"the Shoot does not exist", "shoot_gone"},
	{"someone is deleting the Shoot", "shoot_gone"},
	{"internal error", "internal"},
}

// causeOf sorts a failure into one of a fixed number of causes: Gardener's code, if it gave one.
func causeOf(op *model.Operation) string {
	if op.State != model.Failed {
		return "none"
	}
	for _, code := range gardenerCodes {
		if strings.Contains(op.Error, "["+string(code)+"]") {
			return string(code)
		}
	}
	for _, ours := range ourCauses {
		if strings.Contains(op.Error, ours.words) {
			return ours.cause
		}
	}
	return "other"
}
