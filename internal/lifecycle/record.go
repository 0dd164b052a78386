package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// recordTx stores an event that says who made a change, in the transaction that makes it.
// Instance is nil for a change to the broker as a whole.
func (s *Service) recordTx(
	tx *storage.Tx, instance *model.Instance, caller model.Caller, action model.Action, detail string,
) error {
	return engine.Record(tx, s.logger, instance, model.Event{Caller: caller, Action: action, Detail: detail})
}

// record is recordTx for an action that has no transaction of its own.
func (s *Service) record(
	ctx context.Context, instance *model.Instance, caller model.Caller, action model.Action, detail string,
) error {
	return s.store.Transact(ctx, func(tx *storage.Tx) error {
		return s.recordTx(tx, instance, caller, action, detail)
	})
}

// saveAndEnqueue stores an instance's new state, records who changed it, and enqueues the runtime.
func (s *Service) saveAndEnqueue(
	ctx context.Context, tx *storage.Tx, instance *model.Instance,
	caller model.Caller, action model.Action, detail string,
) error {
	if err := tx.SaveState(instance); err != nil {
		return err
	}
	if err := s.recordTx(tx, instance, caller, action, detail); err != nil {
		return err
	}
	return s.engine.EnqueueTx(ctx, tx, model.WorkRequest, instance.RuntimeID)
}
