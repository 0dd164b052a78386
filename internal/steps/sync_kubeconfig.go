package steps

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// watchLag is how long after a Secret was written the watch may still not have it.
const watchLag = 3 * time.Second

// syncKubeconfig puts a new admin kubeconfig in the runtime's Secret.
type syncKubeconfig struct{ Deps }

func (syncKubeconfig) Name() string { return model.StepSyncKubeconfig }

// Schedule renews the kubeconfig before it expires, when an operator asks, and when the Secret is damaged.
func (s syncKubeconfig) Schedule(instance *model.Instance, _ time.Time) engine.Schedule {
	details := instance.Status.Details
	due := details.KubeconfigRenewAt
	if asked := instance.RenewalAskedAt; asked != nil && asked.After(details.KubeconfigWrittenAt) {
		due = *asked
	} else if s.Management.WatchedSecret(instance.RuntimeID).Damaged {
		due = details.KubeconfigWrittenAt.Add(watchLag)
	}
	return whileUsable(instance, engine.At(due))
}

func (s syncKubeconfig) Run(ctx context.Context, task *engine.Task) engine.Result {
	instance := task.Instance
	seen, err := s.cachedShoot(ctx, task)
	if err != nil {
		return engine.Retry(reasonOf(err, model.ReasonGardenError), err)
	}
	kubeconfig, err := s.Garden.AdminKubeconfig(ctx, instance.ShootName, s.KubeconfigLifetime)
	if err != nil {
		return engine.Retry(reasonOf(err, model.ReasonGardenError), fmt.Errorf("requesting an admin kubeconfig: %w", err))
	}
	// Wait_For_Shoot has stored the intent for this write.
	if err := s.Management.WriteSecret(ctx, instance, task.Desired(), shoot.Domain(seen), kubeconfig.Data); err != nil {
		return engine.Retry(model.ReasonManagementError, fmt.Errorf("writing the kubeconfig Secret in the management cluster: %w", err))
	}
	s.Clusters.Keep(instance.RuntimeID, kubeconfig)
	renewAt := task.Now.Add(renewAfter(kubeconfig.ExpiresAt.Sub(task.Now)))
	task.Record(func(i *model.Instance) { i.KubeconfigWritten(task.Now, renewAt, kubeconfig.ExpiresAt) })
	return engine.Done()
}

// renewAfter returns about 60 % of the lifetime that was granted. The jitter spreads the renewals
// of clusters that were created together.
func renewAfter(granted time.Duration) time.Duration {
	return time.Duration(float64(granted) * (0.57 + 0.06*rand.Float64())) //nolint:gosec // spreading load needs no secret randomness
}
