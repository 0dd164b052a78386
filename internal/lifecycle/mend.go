package lifecycle

import (
	"context"
	"fmt"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Renew has upkeep put a fresh kubeconfig in a runtime's Secret, and returns when that was asked for.
// It is no operation, so it neither waits for one nor keeps a failed one from being retried.
func (s *Service) Renew(ctx context.Context, runtimeID string, caller model.Caller) (asked time.Time, err error) {
	err = s.decide(ctx, func(tx *storage.Tx) error {
		instance, err := tx.LockRuntime(runtimeID)
		if err := exists(runtimeID, instance, err, NotFound); err != nil {
			return err
		}
		if !instance.InService() {
			return busy(instance)
		}
		asked, instance.RenewalAskedAt = tx.Now, &tx.Now
		return s.changed(ctx, tx, instance, caller, model.ActionRenew, "")
	})
	return asked, err
}

// Repair starts an operator's update that sets fields of the Shoot back to the instance's own values.
// Seen is the instance as it was when those were found to differ.
func (s *Service) Repair(ctx context.Context, seen *model.Instance, fields []model.Field, caller model.Caller) (accepted Accepted, err error) {
	err = s.decide(ctx, func(tx *storage.Tx) error {
		instance, err := tx.LockRuntime(seen.RuntimeID)
		switch err := exists(seen.ID, instance, err, NotFound); {
		case err != nil:
			return err
		case instance.Status.Phase != model.PhaseReady:
			return busy(instance)
		case instance.LatestOperationID != seen.LatestOperationID:
			return Refuse(Busy, "instance %q has just changed; look at its drift again", instance.ID)
		}
		accepted, err = s.begin(ctx, tx, instance, model.Operation{Kind: model.Update, Caller: caller, Desired: instance.Config, UpdateMask: fields})
		if err != nil {
			return err
		}
		return s.RecordIn(tx, instance, caller, model.ActionRepair, fmt.Sprint(fields))
	})
	return accepted, err
}
