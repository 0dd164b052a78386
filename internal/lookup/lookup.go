// Package lookup finds what an operator's request names: a runtime, a plan or a cloud account.
// It refuses a name that is malformed or unknown, in the same words for reads and for writes.
package lookup

import (
	"context"
	"errors"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/storage"
)

// Instances reads instances. *storage.Store is one.
type Instances interface {
	Runtime(ctx context.Context, runtimeID string) (*model.Instance, error)
	Instance(ctx context.Context, instanceID string) (*model.Instance, error)
}

// Runtime finds a runtime by its runtime id or its instance id. The runtime id is tried first,
// because a platform chooses instance ids and could choose the id of another runtime.
func Runtime(ctx context.Context, instances Instances, id string) (*model.Instance, error) {
	if !model.Storable(id) {
		return nil, runtimeNotFound(id)
	}
	instance, err := instances.Runtime(ctx, id)
	if errors.Is(err, storage.ErrNotFound) {
		instance, err = instances.Instance(ctx, id)
	}
	if errors.Is(err, storage.ErrNotFound) {
		return nil, runtimeNotFound(id)
	}
	return instance, err
}

func runtimeNotFound(id string) error {
	return model.Refuse(model.RefusedInstanceNotFound,
		"no runtime has the instance id or runtime id %q; `trellis runtimes list` shows them", id)
}

// OperationNotFound returns the refusal of an id that names no operation.
func OperationNotFound(id string) error {
	return model.Refuse(model.RefusedOperationNotFound,
		"there is no operation %q; a runtime's status lists its operations", id)
}

// RolloutNotFound returns the refusal of an id that names no rollout.
func RolloutNotFound(id string) error {
	return model.Refuse(model.RefusedRolloutNotFound, "there is no rollout %q; `trellis rollouts list` shows them", id)
}

// Plan finds a plan by its id or its name. If serviceID is not empty, it looks only in that service.
func Plan(snapshot *catalog.Snapshot, name, serviceID string) (*catalog.ResolvedPlan, error) {
	var names []string
	var found []*catalog.ResolvedPlan
	for _, plan := range snapshot.Plans {
		if serviceID != "" && plan.Service.ID != serviceID {
			continue
		}
		names = append(names, plan.Name)
		if plan.ID == name || plan.Name == name {
			found = append(found, plan)
		}
	}
	switch len(found) {
	case 0:
		return nil, model.Refuse(model.RefusedPlanNotFound,
			"plan %s is not in the catalog%s", schema.Quote(name), schema.Alternatives(name, names))
	case 1:
		return found[0], nil
	}
	return nil, model.Refuse(model.RefusedPlanAmbiguous,
		"several services have a plan %s; give the plan's id", schema.Quote(name))
}

// GardenRefusal turns the error of a call to the garden into a refusal, and returns nil for nil.
// What names the thing that the operator asked for, such as "a kubeconfig".
func GardenRefusal(what string, err error) error {
	if err == nil {
		return nil
	}
	if _, down := errors.AsType[*kube.UnreachableError](err); down {
		return model.Refuse(model.RefusedGardenUnreachable, "%v", err)
	}
	return model.Refuse(model.RefusedGardenRejected, "%s is refused: %v", what, err)
}
