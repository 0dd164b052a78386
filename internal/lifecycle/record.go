package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// RecordIn stores who made a change, in the transaction that makes it. Instance is nil for a change
// to the broker as a whole.
func (s *Service) RecordIn(tx *storage.Tx, instance *model.Instance, caller model.Caller, action model.Action, detail string) error {
	event := &model.Event{Caller: caller, Action: action, Detail: detail}
	if instance != nil {
		event.RuntimeID, event.InstanceID = instance.RuntimeID, instance.ID
	}
	tx.AfterCommit(func() {
		s.Logger.Info("change recorded", "action", action, "origin", caller.Origin, "by", caller.User, "detail", detail,
			"instance", event.InstanceID, "runtime", event.RuntimeID, "request", caller.RequestID)
	})
	return tx.RecordEvent(event)
}

// Record is for a deed that has no transaction of its own.
func (s *Service) Record(ctx context.Context, instance *model.Instance, caller model.Caller, action model.Action, detail string) error {
	return s.Store.Transact(ctx, func(tx *storage.Tx) error { return s.RecordIn(tx, instance, caller, action, detail) })
}
