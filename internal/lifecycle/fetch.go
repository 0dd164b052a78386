package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
)

// Fetch returns an instance whose provisioning has succeeded.
func (s *Service) Fetch(ctx context.Context, instanceID string) (*model.Instance, error) {
	instance, err := s.store.Fetch(ctx, instanceID)
	if err := checkExists(instanceID, instance, err, model.RefusedInstanceNotFound); err != nil {
		return nil, err
	}
	if !instance.Status.Provisioned {
		return nil, model.Refuse(model.RefusedInstanceNotProvisioned,
			"instance %q has not been provisioned yet; its last_operation says why", instanceID)
	}
	return instance, nil
}
