package lifecycle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Update starts a change to a runtime. A request without a plan keeps the instance's.
func (s *Service) Update(ctx context.Context, request Request) (accepted Accepted, err error) {
	err = s.transact(ctx, func(tx *storage.Tx) error {
		instance, err := tx.LockInstance(request.InstanceID)
		if err := checkExists(request.InstanceID, instance, err, model.RefusedInstanceNotFound); err != nil {
			return err
		}
		before := *instance
		op, err := s.PlanUpdate(instance, request)
		if err != nil {
			return err
		}
		last, err := tx.Operation(ctx, instance.PlatformOperationID)
		switch {
		case err != nil:
		case instance.BusyForPlatform() && sameConfig(op.Desired, last.Desired) && slices.Equal(op.UpdateMask, last.UpdateMask):
			accepted = Accepted{OperationID: last.ID}
		case instance.BusyForPlatform():
			err = refuseUnavailable(instance)
		case before.Suspended == instance.Suspended && before.Trial == instance.Trial && s.alreadyApplied(instance, op, last):
		case changesOnlyProtection(instance, op):
			accepted, err = s.applyAtOnce(tx, instance, op)
		default:
			accepted, err = s.beginUpdate(ctx, tx, instance, before.Suspended, op)
		}
		accepted.Instance = instance
		return err
	})
	return accepted, err
}

// beginUpdate also records what an update changes about whose the cluster is, and whether it may run.
func (s *Service) beginUpdate(ctx context.Context, tx *storage.Tx, instance *model.Instance, wasSuspended bool, op model.Operation) (Accepted, error) {
	if err := s.checkQuotaOfUpdate(ctx, tx, instance, &op); err != nil {
		return Accepted{}, err
	}
	accepted, err := s.begin(ctx, tx, instance, op)
	if from, to := instance.Tenant, op.Desired.Tenant; err == nil && from != to {
		err = s.recordTx(tx, instance, op.Caller, model.ActionMove, fmt.Sprintf("from %s to %s, by operation %s", from, to, accepted.OperationID))
	}
	switch {
	case err != nil || wasSuspended == instance.Suspended:
	case instance.Suspended:
		err = s.recordTx(tx, instance, op.Caller, model.ActionSuspend, "")
	default:
		err = s.recordTx(tx, instance, op.Caller, model.ActionReactivate, "")
	}
	return accepted, err
}

// PlanUpdate returns the operation that would carry a request out, and gives the instance the term
// that it would have from then on. It stores nothing.
func (s *Service) PlanUpdate(instance *model.Instance, request Request) (model.Operation, error) {
	op := model.Operation{Kind: model.Update, Caller: request.Caller}
	if !instance.InService() {
		return op, refuseUnavailable(instance)
	}
	from, err := s.findPlan(instance.ServiceID, instance.PlanID)
	if err != nil {
		return op, err
	}
	to, err := s.findPlan(request.ServiceID, cmp.Or(request.PlanID, instance.PlanID))
	if err != nil {
		return op, err
	}
	if err := checkMaintenance(to, request.MaintenanceVersion); err != nil {
		return op, err
	}
	op.Desired, op.UpdateMask, err = to.Update(catalog.Change{
		InstanceID: instance.ID, From: from, Current: instance.Config, DirtyFields: instance.Status.Details.DirtyFields,
		Patch: request.Parameters, Context: request.Context, StatesPlan: request.PlanID != "",
		Maintain: request.MaintenanceVersion != "" && request.MaintenanceVersion != instance.MaintenanceVersion,
	})
	if rejection, is := errors.AsType[*catalog.ParameterError](err); is && rejection.Impossible {
		return op, model.Refuse(model.RefusedChangeNotAllowed, "%v", err)
	} else if err != nil {
		return op, model.Refuse(model.RefusedInvalidParameters, "%v", err)
	}
	if instance.AccountClaim.Dedicated && op.Desired.Tenant.Account != instance.Tenant.Account {
		return op, model.Refuse(model.RefusedAccountDedicated, "the cluster runs in a cloud account that is dedicated to tenant %q, so it cannot move to another; create a new instance there",
			instance.Tenant.Account)
	}
	return op, applyHoldChange(instance, &op, request, s.changesToPaidPlan(instance, &op))
}

// alreadyApplied reports whether the cluster is known to be as a request wants it. After an update that
// failed, Gardener may hold values that the instance does not show.
func (s *Service) alreadyApplied(instance *model.Instance, op model.Operation, last *model.Operation) bool {
	doubtful := func(field model.Field) bool {
		return slices.Contains(instance.Status.Details.DirtyFields, field) || s.watch.Strays(instance, op.Desired.Spec, field)
	}
	return sameConfig(op.Desired, instance.Config) && !slices.ContainsFunc(op.UpdateMask, doubtful) &&
		(last.Kind != model.Update || last.State == model.Succeeded)
}

func sameConfig(a, b model.Config) bool {
	if !catalog.SameParameters(a.Parameters, b.Parameters) {
		return false
	}
	a.Parameters, b.Parameters = nil, nil
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// changesOnlyProtection is true of an update that Gardener has no part in. It must work whatever state
// the cluster is in, or a broken one could never be deleted.
func changesOnlyProtection(instance *model.Instance, op model.Operation) bool {
	return slices.Equal(op.UpdateMask, []model.Field{model.FieldDeletionProtection}) && op.Desired.MaintenanceVersion == instance.MaintenanceVersion
}

// applyAtOnce stores an update as an operation that has succeeded already.
func (s *Service) applyAtOnce(tx *storage.Tx, instance *model.Instance, op model.Operation) (Accepted, error) {
	before := *instance
	instance.Begin(&op, tx.Now)
	instance.Finish(&op, model.Succeeded, "", tx.Now)
	if before.Busy() { // the operator's operation goes on
		instance.Status.Phase, instance.LatestOperationID, instance.Status.Trouble = before.Status.Phase, before.LatestOperationID, before.Status.Trouble
	}
	if err := tx.SaveInstance(instance); err != nil {
		return Accepted{}, err
	}
	tx.AfterCommit(func() { s.observer.OperationEnded(instance, &op) })
	return Accepted{OperationID: op.ID}, tx.CreateOperation(&op)
}
