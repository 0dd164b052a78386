package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Migrate starts an operator's operation that moves a runtime's control plane to another seed.
// The platform never sees it, and any request of the platform's takes over from it.
func (s *Service) Migrate(ctx context.Context, runtimeID, seed string, caller model.Caller) (accepted Accepted, err error) {
	err = s.decide(ctx, func(tx *storage.Tx) error {
		instance, err := tx.LockRuntime(runtimeID)
		if err := exists(runtimeID, instance, err, NotFound); err != nil {
			return err
		}
		if instance.Status.Phase == model.PhaseMigrating {
			running, err := tx.Operation(ctx, instance.LatestOperationID)
			if err != nil || running.Seed == seed {
				accepted = Accepted{OperationID: instance.LatestOperationID}
				return err
			}
		}
		if instance.Status.Phase != model.PhaseReady {
			return busy(instance)
		}
		accepted, err = s.begin(ctx, tx, instance, model.Operation{Kind: model.Migrate, Caller: caller, Desired: instance.Config, Seed: seed})
		if err != nil {
			return err
		}
		return s.RecordIn(tx, instance, caller, model.ActionMigrate, "to seed "+seed)
	})
	return accepted, err
}
