package lifecycle

import (
	"context"
	"strings"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/storage"
)

// Dismiss ends the background retries of a runtime's skipped step, and records who did that and why.
// The runtime may be deleted.
func (s *Service) Dismiss(ctx context.Context, id, step, reason string, caller model.Caller) (runtimeID string, err error) {
	if err := model.CheckNote(reason); err != nil {
		return "", err
	}
	if strings.TrimSpace(reason) == "" {
		return "", model.Refuse(model.RefusedInvalidRequest, "the reason is missing; say why the step can stay undone")
	}
	found, err := lookup.Runtime(ctx, s.store, id)
	if err != nil {
		return "", err
	}
	return found.RuntimeID, s.transact(ctx, func(tx *storage.Tx) error {
		instance, err := tx.LockRuntime(found.RuntimeID)
		if err != nil {
			return err
		}
		if err := s.checkDismissible(instance, step); err != nil {
			return err
		}
		instance.Dismiss(step)
		return s.saveAndEnqueue(ctx, tx, instance, caller, model.ActionDismiss, step+": "+reason)
	})
}

func (s *Service) checkDismissible(instance *model.Instance, step string) error {
	var skipped []string
	for _, retry := range instance.Status.Details.PendingRetries {
		skipped = append(skipped, retry.Name)
	}
	switch {
	case instance.Busy():
		return refuseUnavailable(instance)
	case !instance.Status.Details.HasPendingRetry(step):
		return model.Refuse(model.RefusedStepNotDismissible,
			"instance %q has no skipped step %s%s", instance.ID, schema.Quote(step), schema.Alternatives(step, skipped))
	case !s.engine.Dismissible(step):
		return model.Refuse(model.RefusedStepNotDismissible,
			"%s cannot be dismissed, because the runtime's access, suspension or expiry depends on it; fix its cause", step)
	}
	return nil
}
