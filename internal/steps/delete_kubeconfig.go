package steps

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/engine"
)

// deleteKubeconfig removes the runtime's Secret. The cluster is gone by now, so a Secret that
// cannot be removed does not hold up the customer; upkeep removes it later.
type deleteKubeconfig struct{ Deps }

func (deleteKubeconfig) Name() string { return "Delete_Kubeconfig" }

func (s deleteKubeconfig) Run(ctx context.Context, task *engine.Task) engine.Result {
	if !task.Instance.Status.Details.Built {
		return engine.Done()
	}
	if err := s.Management.DeleteSecret(ctx, task.Instance.RuntimeID); err != nil {
		err = fmt.Errorf("deleting the kubeconfig Secret in the management cluster: %w", err)
		return engine.RetryOperationWithoutFail(err, retryInterval, retryLimit)
	}
	return engine.Done()
}
