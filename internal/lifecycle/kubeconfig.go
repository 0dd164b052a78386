package lifecycle

import (
	"cmp"
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
)

// The bounds of the lifetime of an operator's kubeconfig. Gardener issues none for less, and none can be revoked.
const (
	minKubeconfigSeconds = 600
	maxKubeconfigSeconds = 8 * 3600
)

// Kubeconfig has the garden issue an admin kubeconfig, and returns it only after that has been recorded.
// Zero seconds means ten minutes.
func (s *Service) Kubeconfig(
	ctx context.Context, id string, seconds int, caller model.Caller,
) (garden.Kubeconfig, error) {
	seconds = cmp.Or(seconds, minKubeconfigSeconds)
	if seconds < minKubeconfigSeconds || seconds > maxKubeconfigSeconds {
		return garden.Kubeconfig{}, model.Refuse(model.RefusedInvalidRequest,
			"expiration_seconds must be from %d to %d", minKubeconfigSeconds, maxKubeconfigSeconds)
	}
	instance, err := lookup.Runtime(ctx, s.store, id)
	if err != nil {
		return garden.Kubeconfig{}, err
	}
	// Check that the Shoot of this name still belongs to the runtime.
	if _, err := s.garden.ShootOf(ctx, instance); err != nil {
		return garden.Kubeconfig{}, lookup.GardenRefusal("a kubeconfig", err)
	}
	issued, err := s.garden.AdminKubeconfig(ctx, instance.ShootName, time.Duration(seconds)*time.Second)
	if err != nil {
		return garden.Kubeconfig{}, lookup.GardenRefusal("a kubeconfig", err)
	}
	detail := "until " + issued.ExpiresAt.UTC().Format(time.RFC3339)
	if err := s.record(ctx, instance, caller, model.ActionKubeconfig, detail); err != nil {
		return garden.Kubeconfig{}, err
	}
	return issued, nil
}
