package steps

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/engine"
)

// deleteOIDCConfig removes the ConfigMap beside the Shoot. It always looks, because an update that
// failed may have left one that the instance's parameters do not show.
type deleteOIDCConfig struct{ Deps }

func (deleteOIDCConfig) Name() string { return "Delete_OIDC_Config" }

func (s deleteOIDCConfig) Run(ctx context.Context, task *engine.Task) engine.Result {
	if err := s.deleteOIDC(ctx, task); err != nil {
		return engine.RetryOperationWithoutFail(fmt.Errorf("deleting the OIDC ConfigMap: %w", err), retryInterval, retryLimit)
	}
	return engine.Done()
}
