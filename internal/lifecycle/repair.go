package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Repair is the drift that was found in one runtime, and what was started to undo it.
type Repair struct {
	Findings []drift.Finding
	// OperationID is set if an update was started. That sets the Shoot back and also writes the Secret.
	OperationID string
	// Renewal is set if only the Secret is written again.
	Renewal *Renewal
}

// Repair checks one runtime for drift, and starts to undo what it can. It never creates or deletes a Shoot.
func (s *Service) Repair(ctx context.Context, id string, caller model.Caller) (Repair, error) {
	instance, err := lookup.Runtime(ctx, s.store, id)
	switch {
	case err != nil:
		return Repair{}, err
	case instance.Busy():
		return Repair{}, model.Refuse(model.RefusedOperationInProgress,
			"instance %q is %s; wait until that has ended, or cancel it", instance.ID, instance.Status.Phase)
	case instance.Status.Phase != model.PhaseReady && !instance.ShootReplaced():
		return Repair{}, model.Refuse(model.RefusedInstanceNotReady,
			"instance %q is %s, which a repair cannot change", instance.ID, instance.Status.Phase)
	}
	ofShoot, err := s.drift.OfShoot(ctx, instance)
	if err != nil {
		return Repair{}, err
	}
	ofSecret := s.drift.OfSecret(ctx, instance)
	repair := Repair{Findings: slices.Concat(ofShoot, ofSecret)}
	switch {
	case len(ofShoot) > 0 && ofShoot[0].Repairable:
		repair.OperationID, err = s.repairShoot(ctx, instance, ofShoot[0], caller)
		return repair, err
	case len(ofShoot) > 0 && (ofShoot[0].Kind != drift.ChangedSpec || len(ofSecret) == 0):
		return Repair{}, model.Refuse(model.RefusedDriftNotRepairable, "%s; %s", ofShoot[0].Detail, ofShoot[0].Remedy)
	case len(ofSecret) > 0:
		renewal, err := s.Renew(ctx, instance.RuntimeID, caller)
		repair.Renewal = &renewal
		return repair, err
	}
	return repair, nil
}

// repairShoot starts an update that sets fields of the Shoot back to the instance's values. It first accepts a
// Shoot that has replaced the runtime's own. Checked is the instance as it was when the drift was found.
func (s *Service) repairShoot(
	ctx context.Context, checked *model.Instance, finding drift.Finding, caller model.Caller,
) (operationID string, err error) {
	fields := drift.RepairableFields(finding.Deviations)
	err = s.transact(ctx, func(tx *storage.Tx) error {
		instance, err := tx.LockRuntime(checked.RuntimeID)
		if err := checkExists(checked.ID, instance, err, model.RefusedInstanceNotFound); err != nil {
			return err
		}
		if finding.Kind == drift.ReplacedShoot && instance.ShootReplaced() {
			instance.AcceptShoot(finding.ShootUID, tx.Now)
			if err := tx.SaveInstance(instance); err != nil {
				return err
			}
		}
		if instance.Status.Phase != model.PhaseReady {
			return refuseUnavailable(instance)
		}
		if instance.LatestOperationID != checked.LatestOperationID {
			return model.Refuse(model.RefusedConcurrentChange,
				"instance %q has just changed; look at its drift again", instance.ID)
		}
		op := model.Operation{Kind: model.Update, Caller: caller, Desired: instance.Config, UpdateMask: fields}
		accepted, err := s.begin(ctx, tx, instance, op)
		if err != nil {
			return err
		}
		operationID = accepted.OperationID
		return s.recordTx(tx, instance, caller, model.ActionRepair, fmt.Sprint(fields))
	})
	return operationID, err
}
