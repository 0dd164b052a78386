package steps

import (
	"context"
	"errors"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// waitForShootDeletion waits until the garden itself says that the Shoot is gone. A status of
// Delete/Succeeded is not enough.
type waitForShootDeletion struct{ Deps }

func (waitForShootDeletion) Name() string { return "Wait_For_Shoot_Deletion" }

func (s waitForShootDeletion) Run(ctx context.Context, task *engine.Task) engine.Result {
	watched, err := s.lookAtShoot(ctx, task)
	switch {
	case errors.Is(err, garden.ErrGone):
		return engine.Done()
	case err != nil:
		return gardenError(err)
	case watched.DeletionTimestamp == nil:
		// Either the watch is behind, or a delayed create call has arrived since Delete_Shoot looked.
		if result := deleteShoot(s).Run(ctx, task); !result.IsDone() {
			return result
		}
		return engine.Wait("waiting for Gardener to take up the deletion", changeLimit)
	}
	verdict := shoot.OperationStatus(watched, task.Operation.Generation)
	if verdict.Outcome == shoot.Failed {
		return engine.Fail(errors.New(verdict.Description))
	}
	return engine.Wait(verdict.Description, changeLimit)
}
