package lifecycle

import (
	"context"
	"errors"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// transact runs a use case's transaction. Two requests can both find that an id is free; the
// database then lets only one insert it, and the other decides again in the light of the first.
func (s *Service) transact(ctx context.Context, decision func(*storage.Tx) error) error {
	err := s.store.Transact(ctx, decision)
	for try := 0; try < 2 && errors.Is(err, storage.ErrDuplicate); try++ {
		err = s.store.Transact(ctx, decision)
	}
	return err
}

// begin stores a new operation for a locked instance, in place of any that is running, and has a worker look.
func (s *Service) begin(ctx context.Context, tx *storage.Tx, instance *model.Instance, op model.Operation) (Accepted, error) {
	accepted, err := s.storeOperation(ctx, tx, instance, op)
	if err != nil {
		return Accepted{}, err
	}
	return accepted, s.engine.EnqueueTx(ctx, tx, instance.RuntimeID)
}

func (s *Service) storeOperation(ctx context.Context, tx *storage.Tx, instance *model.Instance, op model.Operation) (Accepted, error) {
	if instance.Busy() {
		running, err := tx.Operation(ctx, instance.LatestOperationID)
		if err != nil {
			return Accepted{}, err
		}
		if err := s.endOperation(tx, instance, running, model.Superseded, "superseded by a request to "+string(op.Kind)+" the instance"); err != nil {
			return Accepted{}, err
		}
	}
	instance.Begin(&op, tx.Now)
	save := tx.SaveState
	if op.Kind == model.Provision {
		save = tx.SaveInstance
	}
	if err := save(instance); err != nil {
		return Accepted{}, err
	}
	return Accepted{OperationID: op.ID}, tx.CreateOperation(&op)
}

// endOperation stores that a running operation has been ended from outside. The caller saves the instance.
func (s *Service) endOperation(tx *storage.Tx, instance *model.Instance, op *model.Operation, state model.OperationState, cause string) error {
	instance.Finish(op, state, cause, tx.Now)
	tx.AfterCommit(func() { s.observer.OperationEnded(instance, op) })
	return tx.SaveOperation(op)
}

// withOperation runs a use case on an operation as it stands once its instance is locked.
func (s *Service) withOperation(ctx context.Context, id string, use func(*storage.Tx, *model.Instance, *model.Operation) error) error {
	if !model.Storable(id) {
		return lookup.OperationNotFound(id)
	}
	err := s.transact(ctx, func(tx *storage.Tx) error {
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
