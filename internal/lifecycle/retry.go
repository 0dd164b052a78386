package lifecycle

import (
	"context"
	"errors"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Retry takes up a failed or cancelled operation at the step where it ended. Only an instance's
// latest will do: an older one would undo what has been asked for since.
func (s *Service) Retry(ctx context.Context, operationID string, caller model.Caller) error {
	return s.onOperation(ctx, operationID, func(tx *storage.Tx, instance *model.Instance, op *model.Operation) error {
		if err := s.CheckRetry(instance, op); err != nil {
			return err
		}
		if err := s.admitUpdate(ctx, tx, instance, op); err != nil {
			return err
		}
		if s.toPaid(instance, op) {
			instance.Trial.EndExpiry() // which an operator may have set again since the change was accepted
		}
		detail := string(op.Kind) + " " + op.ID + ", after: " + op.Error
		instance.Retry(op)
		if err := tx.SaveOperation(op); err != nil {
			return err
		}
		return s.changed(ctx, tx, instance, caller, model.ActionRetry, detail)
	})
}

// CheckRetry returns why an operation cannot be retried, or nil.
func (s *Service) CheckRetry(instance *model.Instance, op *model.Operation) error {
	switch {
	case op.State == model.InProgress:
		return model.Refuse(model.RefusedOperationInProgress, "operation %s is running; only one that has failed or was cancelled can be retried", op.ID)
	case op.State == model.Succeeded:
		return model.Refuse(model.RefusedNothingToRetry, "operation %s has succeeded, so there is nothing to retry", op.ID)
	case op.ID != instance.LatestOperationID:
		return model.Refuse(model.RefusedOperationNotLatest, "operation %s is not its instance's latest, which is %s; only that can be retried", op.ID, instance.LatestOperationID)
	case op.Kind != model.Deprovision && instance.ClusterLost():
		return model.Refuse(model.RefusedOperationNotRetryable, "the cluster of instance %q is gone or half deleted; delete the instance", instance.ID)
	case op.Caller.Origin != model.Broker || instance.ClusterLost():
		return nil
	case s.trialOf(instance) == nil:
		return noTrial(instance)
	case !instance.Trial.DeletionBegun():
		return model.Refuse(model.RefusedTrialExtended, "the trial of instance %q has been extended since its deletion began", instance.ID)
	}
	return nil
}

// Cancel ends a running operation, and returns it and its instance as they then stand. It undoes nothing.
func (s *Service) Cancel(ctx context.Context, operationID, reason string, caller model.Caller) (of *model.Instance, cancelled *model.Operation, err error) {
	if err := model.CheckNote(reason); err != nil {
		return nil, nil, err
	}
	cause := "cancelled by the operator"
	if reason != "" {
		cause += ": " + reason
	}
	err = s.onOperation(ctx, operationID, func(tx *storage.Tx, instance *model.Instance, op *model.Operation) error {
		if op.State != model.InProgress {
			return model.Refuse(model.RefusedOperationNotRunning, "operation %s is not running; its state is %s", op.ID, op.State)
		}
		if err := s.end(tx, instance, op, model.Cancelled, cause); err != nil {
			return err
		}
		of, cancelled = instance, op
		return s.changed(ctx, tx, instance, caller, model.ActionCancel, string(op.Kind)+" "+op.ID+", "+cause)
	})
	return of, cancelled, err
}

// onOperation runs a use case on an operation as it stands once its instance is locked.
func (s *Service) onOperation(ctx context.Context, id string, use func(*storage.Tx, *model.Instance, *model.Operation) error) error {
	if !model.Storable(id) {
		return lookup.OperationNotFound(id)
	}
	err := s.decide(ctx, func(tx *storage.Tx) error {
		op, err := tx.Operation(ctx, id)
		if err != nil {
			return err
		}
		instance, err := tx.LockRuntime(op.RuntimeID)
		if err != nil {
			return err
		}
		if op, err = tx.Operation(ctx, id); err != nil {
			return err
		}
		return use(tx, instance, op)
	})
	if errors.Is(err, storage.ErrNotFound) {
		return lookup.OperationNotFound(id)
	}
	return err
}

// changed stores an instance's new state, records who changed it, and has a worker look.
func (s *Service) changed(ctx context.Context, tx *storage.Tx, instance *model.Instance, caller model.Caller, action model.Action, detail string) error {
	if err := tx.SaveState(instance); err != nil {
		return err
	}
	if err := s.recordTx(tx, instance, caller, action, detail); err != nil {
		return err
	}
	return s.engine.EnqueueTx(ctx, tx, instance.RuntimeID)
}
