package lifecycle

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
)

// Migrate starts an operation that moves a runtime's control plane to another seed.
// The platform does not see this operation, and any update or deletion that it sends supersedes it.
func (s *Service) Migrate(ctx context.Context, id, seed string, caller model.Caller) (Accepted, error) {
	if len(validation.IsDNS1123Subdomain(seed)) > 0 {
		return Accepted{}, model.Refuse(model.RefusedInvalidRequest,
			`the body must be {"seed": "NAME"}, with the name of a seed`)
	}
	instance, err := lookup.Runtime(ctx, s.store, id)
	if err != nil {
		return Accepted{}, err
	}
	// In any other phase, beginMigration refuses the request or recognises it as a repeat.
	if instance.Status.Phase == model.PhaseReady {
		if err := s.dryRunMigration(ctx, instance, seed); err != nil {
			return Accepted{}, lookup.GardenRefusal("the migration", err)
		}
	}
	return s.beginMigration(ctx, instance.RuntimeID, seed, caller)
}

// dryRunMigration asks the garden whether it would accept the seed, so that the operator hears a refusal at once.
func (s *Service) dryRunMigration(ctx context.Context, instance *model.Instance, seed string) error {
	live, err := s.garden.ShootOf(ctx, instance)
	if err != nil {
		return err
	}
	if ptr.Deref(live.Spec.SeedName, "") != seed {
		_, err := s.garden.Rebind(ctx, instance, seed, true)
		return err
	}
	if !shoot.Migrating(live) {
		return fmt.Errorf("the control plane is on seed %s already", seed)
	}
	return nil
}

func (s *Service) beginMigration(
	ctx context.Context, runtimeID, seed string, caller model.Caller,
) (accepted Accepted, err error) {
	err = s.transact(ctx, func(tx *storage.Tx) error {
		instance, err := lockRuntime(tx, runtimeID)
		if err != nil {
			return err
		}
		if instance.Status.Phase == model.PhaseMigrating {
			running, err := tx.Operation(ctx, instance.LatestOperationID)
			if err != nil {
				return err
			}
			if running.Seed == seed {
				accepted = Accepted{OperationID: running.ID}
				return nil
			}
		}
		if instance.Status.Phase != model.PhaseReady {
			return refuseUnavailable(instance)
		}
		op := model.Operation{Kind: model.Migrate, Caller: caller, Desired: instance.Config, Seed: seed}
		accepted, err = s.begin(ctx, tx, instance, op)
		if err != nil {
			return err
		}
		return s.recordTx(tx, instance, caller, model.ActionMigrate, "to seed "+seed)
	})
	return accepted, err
}
