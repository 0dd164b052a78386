package steps

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/process"
)

// deleteOIDCConfig removes the ConfigMap beside the Shoot. It always looks, because an update that
// failed may have left one that the instance's parameters do not show.
type deleteOIDCConfig struct{ Deps }

func (deleteOIDCConfig) Name() string { return "Delete_OIDC_Config" }

func (s deleteOIDCConfig) Run(ctx context.Context, task *process.Task) process.Result {
	if err := s.deleteOIDC(ctx, task); err != nil {
		return process.RetryOperationWithoutFail(fmt.Errorf("deleting the OIDC ConfigMap: %w", err), retryInterval, retryLimit)
	}
	return process.Done()
}
