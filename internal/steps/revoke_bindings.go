package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// revokeBindings removes from the cluster the bindings that have expired, were unbound, or were
// never finished. It is upkeep's alone.
type revokeBindings struct{ Deps }

func (revokeBindings) Name() string { return "Revoke_Bindings" }

func (s revokeBindings) Run(ctx context.Context, task *engine.Task) engine.Result {
	for _, binding := range task.EndedBindings {
		switch err := s.Clusters.Revoke(ctx, task.Instance, binding); {
		case errors.Is(err, model.ErrHibernated):
			return engine.Skip(err)
		case err != nil && !errors.Is(err, garden.ErrGone):
			return engine.RetryOperation(fmt.Errorf("revoking binding %q: %w", binding.ID, err), retryInterval, retryLimit)
		}
		task.Revoked = append(task.Revoked, binding)
	}
	return engine.Done()
}
