package steps

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/process"
)

// deleteKubeconfig removes the runtime's Secret. The cluster is gone by now, so a Secret that
// cannot be removed does not hold up the customer; upkeep removes it later.
type deleteKubeconfig struct{ Deps }

func (deleteKubeconfig) Name() string { return "Delete_Kubeconfig" }

func (s deleteKubeconfig) Run(ctx context.Context, task *process.Task) process.Result {
	if !task.Instance.Notes.Built {
		return process.Done()
	}
	if err := s.Management.DeleteSecret(ctx, task.Instance.RuntimeID); err != nil {
		err = fmt.Errorf("deleting the kubeconfig Secret in the management cluster: %w", err)
		return process.RetryOperationWithoutFail(err, retryInterval, retryLimit)
	}
	return process.Done()
}
