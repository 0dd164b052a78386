package fleet

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// Migration asks for a control plane to be moved.
type Migration struct {
	Seed string `json:"seed"`
}

// Migrate begins to move a runtime's control plane to another seed.
func (d *Service) Migrate(ctx context.Context, by model.Caller, id string, migration Migration) (Operation, error) {
	if len(validation.IsDNS1123Subdomain(migration.Seed)) > 0 {
		return Operation{}, invalid(`the body must be {"seed": "NAME"}, with the name of a seed`)
	}
	instance, err := d.find(ctx, id)
	if err != nil {
		return Operation{}, err
	}
	if instance.Status.Phase == model.PhaseReady { // in any other state the use case has the answer
		if err := fromGarden("the migration", d.trySeed(ctx, instance, migration.Seed)); err != nil {
			return Operation{}, err
		}
	}
	accepted, err := d.Lifecycle.Migrate(ctx, instance.RuntimeID, migration.Seed, by)
	if err != nil {
		return Operation{}, err
	}
	return d.Operation(ctx, accepted.OperationID)
}

// trySeed has the garden judge the migration, so that the operator hears a refusal at once.
func (d *Service) trySeed(ctx context.Context, instance *model.Instance, seed string) error {
	live, err := d.Garden.ShootOf(ctx, instance)
	switch {
	case err != nil:
	case ptr.Deref(live.Spec.SeedName, "") != seed:
		_, err = d.Garden.Rebind(ctx, instance, seed, true)
	case !shoot.Migrating(live):
		err = fmt.Errorf("the control plane is on seed %s already", seed)
	}
	return err
}
