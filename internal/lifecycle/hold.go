package lifecycle

import (
	"encoding/json"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
)

// applyHoldChange applies an update's context.active to the instance, and clears the expiry of a trial that
// changes to a paid plan. If the cluster must then hibernate or wake up, it adds those fields to the update mask.
func applyHoldChange(instance *model.Instance, op *model.Operation, request Request, toPaidPlan bool) error {
	after := *instance
	if request.Active != nil {
		after.Suspended = request.suspends()
		op.Desired.Context.Suspended = request.suspends()
	}
	if toPaidPlan {
		after.Trial.EndExpiry()
	}
	// A platform may send all parameters again when it suspends an instance, "hibernated": false among them.
	if after.OnHold() && !request.suspends() && asksToWake(request.Parameters) {
		return refuseOnHold(&after)
	}
	// Platforms send active=true with every context. That must not wake a cluster that a schedule has hibernated,
	// so the mask grows only while a change of the hold is pending. It counts as pending until its update has
	// succeeded, so that a repeat of the request gets the same mask as the original.
	pending := after.OnHold() != instance.OnHold() ||
		after.OnHold() != instance.Status.Details.HoldHibernation ||
		op.Desired.Context.Suspended != instance.Context.Suspended ||
		slices.Contains(instance.Status.Details.DirtyFields, model.FieldHibernated)
	if pending && (request.Active != nil || toPaidPlan) {
		op.UpdateMask = append(op.UpdateMask, model.HibernationFields()...)
		slices.Sort(op.UpdateMask)
		op.UpdateMask = slices.Compact(op.UpdateMask)
	}
	instance.Suspended = after.Suspended
	instance.Trial = after.Trial
	return nil
}

// changesToPaidPlan reports whether an update changes an instance's plan to one that is not a trial.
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
