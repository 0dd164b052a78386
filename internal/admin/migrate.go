package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/garden"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// Migration is the body of a request to migrate.
type Migration struct {
	Seed string `json:"seed"`
}

func (a *API) migrate(r *http.Request) (Operation, error) {
	var migration Migration
	decoder := json.NewDecoder(io.LimitReader(r.Body, 4<<10))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&migration) != nil || decoder.More() || len(validation.IsDNS1123Subdomain(migration.Seed)) > 0 {
		return Operation{}, invalid(`the body must be {"seed": "NAME"}, with the name of a seed`)
	}
	instance, err := a.find(r)
	if err != nil {
		return Operation{}, err
	}
	if instance.State == model.Ready { // in any other state the use case has the answer
		if err := a.trySeed(r.Context(), instance, migration.Seed); err != nil {
			return Operation{}, err
		}
	}
	accepted, err := a.Service.Migrate(r.Context(), instance.RuntimeID, migration.Seed, model.Caller{Origin: model.Operator, User: "admin token"})
	if err != nil {
		return Operation{}, err
	}
	op, err := a.Service.Store.Operation(r.Context(), accepted.OperationID)
	if err != nil {
		return Operation{}, err
	}
	return a.operation(instance, op), nil
}

// trySeed has the garden judge the migration, so that the operator hears a refusal at once.
func (a *API) trySeed(ctx context.Context, instance *model.Instance, seed string) error {
	live, err := a.Garden.ShootOf(ctx, instance)
	switch {
	case err != nil:
	case ptr.Deref(live.Spec.SeedName, "") != seed:
		_, err = a.Garden.Rebind(ctx, instance, seed, true)
	case !shoot.Migrating(live):
		err = fmt.Errorf("the control plane is on seed %s already", seed)
	}
	if _, down := errors.AsType[*garden.UnreachableError](err); down {
		return &lifecycle.RefusalError{Reason: lifecycle.Unreachable, Message: err.Error()}
	} else if err != nil {
		return &lifecycle.RefusalError{Reason: lifecycle.Impossible, Message: "the migration is refused: " + err.Error()}
	}
	return nil
}
