package lifecycle

import (
	"encoding/json"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
)

// applyHoldChange applies what an update says of suspension, and ends the expiry of a trial that it takes
// to a paid plan. If the cluster must then fall asleep or wake, the operation sees to that.
func applyHoldChange(instance *model.Instance, op *model.Operation, request Request, paid bool) error {
	after := *instance
	if request.Active != nil {
		after.Suspended, op.Desired.Context.Suspended = !*request.Active, !*request.Active
	}
	if paid {
		after.Trial.EndExpiry()
	}
	// A platform that suspends may send all parameters again, and must not be refused for that.
	if suspends := request.Active != nil && !*request.Active; after.OnHold() && !suspends && asksToWake(request.Parameters) {
		return refuseOnHold(&after)
	}
	// Platforms say active: true with every context, which must not wake a cluster that a schedule has
	// put to sleep. But a repeat must name the same as its original, whatever that has done so far.
	outstanding := after.OnHold() != instance.OnHold() || after.OnHold() != instance.Status.Details.Held ||
		op.Desired.Context.Suspended != instance.Context.Suspended || slices.Contains(instance.Status.Details.DirtyFields, model.FieldHibernated)
	if (request.Active != nil || paid) && outstanding {
		op.UpdateMask = slices.Compact(slices.Sorted(slices.Values(append(op.UpdateMask, model.HibernationFields()...))))
	}
	instance.Suspended, instance.Trial = after.Suspended, after.Trial
	return nil
}

// changesToPaidPlan reports whether an update changes an instance's plan to one that is no trial.
func (s *Service) changesToPaidPlan(instance *model.Instance, op *model.Operation) bool {
	to := s.plans.Current().ByID(op.Desired.PlanID)
	return op.Kind == model.Update && to != nil && to.ID != instance.PlanID && to.Trial == nil
}

func asksToWake(parameters json.RawMessage) bool {
	var asked struct {
		Hibernated *bool `json:"hibernated"`
	}
	return json.Unmarshal(parameters, &asked) == nil && asked.Hibernated != nil && !*asked.Hibernated
}
