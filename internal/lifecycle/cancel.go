package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Cancel ends a running operation, and returns it and its instance as they then stand. It undoes nothing.
func (s *Service) Cancel(ctx context.Context, operationID, reason string, caller model.Caller) (of *model.Instance, cancelled *model.Operation, err error) {
	if err := model.CheckNote(reason); err != nil {
		return nil, nil, err
	}
	cause := "cancelled by the operator"
	if reason != "" {
		cause += ": " + reason
	}
	err = s.withOperation(ctx, operationID, func(tx *storage.Tx, instance *model.Instance, op *model.Operation) error {
		if op.State != model.InProgress {
			return model.Refuse(model.RefusedOperationNotRunning, "operation %s is not running; its state is %s", op.ID, op.State)
		}
		if err := s.endOperation(tx, instance, op, model.Cancelled, cause); err != nil {
			return err
		}
		of, cancelled = instance, op
		return s.saveAndEnqueue(ctx, tx, instance, caller, model.ActionCancel, string(op.Kind)+" "+op.ID+", "+cause)
	})
	return of, cancelled, err
}
