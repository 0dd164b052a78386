package steps

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// syncKubeconfig puts a fresh admin kubeconfig in the runtime's Secret.
type syncKubeconfig struct{ Deps }

func (syncKubeconfig) Name() string { return "Sync_Kubeconfig" }

func (s syncKubeconfig) Run(ctx context.Context, task *engine.Task) engine.Result {
	if err := s.sync(ctx, task); err != nil {
		return engine.RetryOperation(err, retryInterval, retryLimit)
	}
	return engine.Done()
}

func (s syncKubeconfig) sync(ctx context.Context, task *engine.Task) error {
	instance := task.Instance
	watched, err := s.Garden.WatchedShootOf(ctx, instance)
	if err != nil {
		return err
	}
	kubeconfig, err := s.Garden.AdminKubeconfig(ctx, instance.ShootName, s.KubeconfigLifetime)
	if err != nil {
		return fmt.Errorf("requesting an admin kubeconfig: %w", err)
	}
	if err := s.Management.WriteSecret(ctx, instance, task.Desired(), shoot.Domain(watched), kubeconfig.Data); err != nil {
		return fmt.Errorf("writing the kubeconfig Secret in the management cluster: %w", err)
	}
	s.Clusters.Keep(instance.RuntimeID, kubeconfig)
	notes := &instance.Status.Details
	notes.KubeconfigWrittenAt, notes.KubeconfigExpiresAt = task.Now, kubeconfig.ExpiresAt
	notes.KubeconfigRenewAt = task.Now.Add(renewAfter(kubeconfig.ExpiresAt.Sub(task.Now)))
	return nil
}

// renewAfter returns about 60 % of the lifetime that was granted. The jitter spreads the renewals
// of clusters that were made together.
func renewAfter(granted time.Duration) time.Duration {
	return time.Duration(float64(granted) * (0.57 + 0.06*rand.Float64())) //nolint:gosec // spreading load needs no secret randomness
}
