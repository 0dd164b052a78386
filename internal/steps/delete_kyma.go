package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
)

// deleteKyma removes the Kyma resource while its cluster still exists, so that the lifecycle manager
// can uninstall the modules. It gets some minutes for that, and cannot hold the deletion up for longer.
type deleteKyma struct{ Deps }

func (deleteKyma) Name() string { return "Delete_Kyma" }

func (s deleteKyma) Run(ctx context.Context, task *engine.Task) engine.Result {
	notes := &task.Instance.Status.Details
	if !notes.Kyma || !notes.Built {
		return engine.Done()
	}
	notes.KymaDeleted = true
	if err := s.Management.DeleteKyma(ctx, task.Instance.RuntimeID); err != nil {
		err = fmt.Errorf("deleting the Kyma resource in the management cluster: %w", err)
		return engine.RetryOperationWithoutFail(err, 15*time.Second, retryLimit)
	}
	return engine.Done()
}
