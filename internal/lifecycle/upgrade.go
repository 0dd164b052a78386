package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Upgrade stores an operator's update that raises the versions of a locked, ready instance, applies its plan, or both.
// It does not enqueue the runtime. The caller enqueues all its runtimes in one call, which locks their leases in order.
func (s *Service) Upgrade(
	ctx context.Context, tx *storage.Tx, instance *model.Instance, upgrade model.Upgrade, caller model.Caller,
) (operationID string, err error) {
	op := model.Operation{Kind: model.Update, Class: model.WorkFleet, Caller: caller, Desired: instance.Config}
	plan, err := s.findPlan(instance.ServiceID, instance.PlanID)
	if err != nil {
		return "", err
	}
	if upgrade.PlanDigest != "" {
		gap := plan.Compare(instance.ID, instance.Config)
		op.Desired, op.UpdateMask = gap.Config, gap.Fields
	}
	spec, versions := plan.Upgrade(op.Desired.Spec, upgrade)
	op.Desired.Spec, op.UpdateMask = spec, append(op.UpdateMask, versions...)
	accepted, err := s.storeOperation(ctx, tx, instance, op)
	return accepted.OperationID, err
}
