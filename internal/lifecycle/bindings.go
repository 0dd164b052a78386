package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Binding returns a live binding. A pending one has no credentials yet.
func (s *Service) Binding(ctx context.Context, instanceID, bindingID string) (bound Bound, err error) {
	err = s.store.Transact(ctx, func(tx *storage.Tx) error {
		instance, err := tx.Instance(ctx, instanceID)
		if err := exists(instanceID, instance, err, model.RefusedInstanceNotFound); err != nil {
			return err
		}
		bindings, err := tx.Bindings(ctx, instance.RuntimeID)
		if bound.Binding = findBinding(bindings, bindingID); err == nil && (bound.Binding == nil || !bound.Live(tx.Now)) {
			return model.Refuse(model.RefusedBindingNotFound, "instance %q has no binding %q, or it has expired; create a new one", instanceID, bindingID)
		}
		return err
	})
	if err != nil || bound.State == model.Pending {
		return bound, err
	}
	return s.open(bound.Binding, false)
}

// Unbind ends a binding. It succeeds even if the cluster is out of reach: upkeep then finishes the
// revocation, and the runtime's status shows it as owed until then.
func (s *Service) Unbind(ctx context.Context, instanceID, bindingID string, caller model.Caller) error {
	var instance *model.Instance
	var binding *model.Binding
	err := s.decide(ctx, func(tx *storage.Tx) (err error) {
		instance, err = tx.LockInstance(instanceID)
		if err := exists(instanceID, instance, err, model.RefusedInstanceGone); err != nil {
			return err
		}
		bindings, err := tx.Bindings(ctx, instance.RuntimeID)
		if err != nil {
			return err
		}
		if binding = findBinding(bindings, bindingID); binding == nil {
			return model.Refuse(model.RefusedBindingGone, "instance %q has no binding %q", instanceID, bindingID)
		}
		binding.Revoke(tx.Now)
		if err := tx.SaveBinding(instance, binding); err != nil {
			return err
		}
		if err := s.recordTx(tx, instance, caller, model.ActionUnbind, bindingID); err != nil {
			return err
		}
		return s.engine.EnqueueTx(ctx, tx, instance.RuntimeID)
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTime)
	defer cancel()
	if err := s.access.Revoke(ctx, instance, binding); err != nil {
		s.logger.Warn("a binding will be revoked when its cluster can be reached", "instance", instanceID, "binding", bindingID, "error", err)
	}
	return nil
}

// findBinding returns the binding that has an id, expired or not. Revoked ones have given theirs up.
func findBinding(bindings []*model.Binding, id string) *model.Binding {
	for _, binding := range bindings {
		if binding.ID == id && binding.State != model.Revoked {
			return binding
		}
	}
	return nil
}

func (s *Service) open(binding *model.Binding, created bool) (Bound, error) {
	bound := Bound{Binding: binding, Created: created}
	secret, err := s.keys.Open(binding.KeyName, binding.Sealed, binding.Name)
	if err != nil {
		s.logger.Error("a binding cannot be decrypted", "runtime", binding.RuntimeID, "binding", binding.ID, "error", err)
		return Bound{}, model.Refuse(model.RefusedBindingUnreadable, "the broker cannot decrypt binding %q; create a new one", binding.ID)
	}
	if json.Unmarshal(secret, &bound.Credentials) != nil {
		return Bound{}, fmt.Errorf("the credentials of binding %q are damaged", binding.ID)
	}
	return bound, nil
}
