package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// RecordIn stores who made a change, in the transaction that makes it. Instance is nil for a change
// to the broker as a whole.
func (s *Service) RecordIn(tx *storage.Tx, instance *model.Instance, caller model.Caller, action model.Action, detail string) error {
	return engine.Record(tx, s.Logger, instance, model.Event{Caller: caller, Action: action, Detail: detail})
}

// Record is for a deed that has no transaction of its own.
func (s *Service) Record(ctx context.Context, instance *model.Instance, caller model.Caller, action model.Action, detail string) error {
	return s.Store.Transact(ctx, func(tx *storage.Tx) error { return s.RecordIn(tx, instance, caller, action, detail) })
}
