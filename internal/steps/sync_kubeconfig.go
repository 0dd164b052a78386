package steps

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/process"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// syncKubeconfig puts a fresh admin kubeconfig in the runtime's Secret.
type syncKubeconfig struct{ Deps }

func (syncKubeconfig) Name() string { return "Sync_Kubeconfig" }

func (s syncKubeconfig) Run(ctx context.Context, task *process.Task) process.Result {
	if err := s.sync(ctx, task); err != nil {
		return process.RetryOperation(err, retryInterval, retryLimit)
	}
	return process.Done()
}

func (s syncKubeconfig) sync(ctx context.Context, task *process.Task) error {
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
	instance.Notes.KubeconfigExpiresAt = kubeconfig.ExpiresAt
	return nil
}
