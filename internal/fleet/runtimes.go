package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// shownOperations is how many of a runtime's operations its status has.
const shownOperations = 20

// RuntimeQuery asks for a page of runtimes.
type RuntimeQuery struct {
	model.Filter
	Paging
	// Deleted includes tombstones.
	Deleted bool
}

// RuntimeList is one page of runtimes. NextCursor is empty on the last.
type RuntimeList struct {
	Runtimes   []Runtime `json:"runtimes"`
	NextCursor string    `json:"next_cursor,omitempty"`
}

// Runtime is an instance and its cluster.
type Runtime struct {
	InstanceID string      `json:"instance_id"`
	RuntimeID  string      `json:"runtime_id"`
	Name       string      `json:"name,omitempty"`
	State      model.Phase `json:"state"`
	// Trouble is the error that the latest operation ended with or is retrying after.
	Trouble  string       `json:"trouble,omitempty"`
	PlanID   string       `json:"plan_id"`
	Plan     string       `json:"plan"`
	Provider string       `json:"provider"`
	Region   string       `json:"region"`
	Tenant   model.Tenant `json:"tenant"`
	// Account is the CredentialsBinding, and empty until one of a pool has been claimed.
	Account string `json:"account,omitempty"`
	// Hold is "suspended" or "expired" while the cluster must sleep. The two times are a trial's.
	Hold         string               `json:"hold,omitempty"`
	ExpiresAt    *time.Time           `json:"expires_at,omitempty"`
	DeletesAt    *time.Time           `json:"deletes_at,omitempty"`
	Shoot        Shoot                `json:"shoot"`
	Secret       Secret               `json:"secret"`
	SkippedSteps []model.PendingRetry `json:"skipped_steps"`
	CreatedAt    time.Time            `json:"created_at"`
	DeletedAt    *time.Time           `json:"deleted_at,omitempty"`
}

// RuntimeStatus is a runtime in full, with its newest operations, the latest first.
type RuntimeStatus struct {
	Runtime
	// Parameters are the customer's, as sent. Spec is those over the plan's defaults.
	Parameters         json.RawMessage `json:"parameters,omitempty"`
	Spec               model.Spec      `json:"spec"`
	Context            model.Context   `json:"context"`
	MaintenanceVersion string          `json:"maintenance_version,omitempty"`
	Bindings           []Binding       `json:"bindings"`
	Operations         []Operation     `json:"operations"`
}

// Secret is a runtime's kubeconfig Secret in the management cluster.
type Secret struct {
	Name      string    `json:"name"`
	WrittenAt time.Time `json:"written_at,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Binding is a binding without its credentials.
type Binding struct {
	ID        string             `json:"id"`
	State     model.BindingState `json:"state"`
	Role      string             `json:"role"`
	Namespace string             `json:"namespace,omitempty"`
	CreatedAt time.Time          `json:"created_at"`
	EndsAt    time.Time          `json:"ends_at"`
}

// Runtimes returns a page of runtimes, in the order of their runtime ids.
func (s *Service) Runtimes(ctx context.Context, query RuntimeQuery) (RuntimeList, error) {
	size, err := query.size()
	if err == nil {
		err = lookup.CheckFilter(query.Filter)
	}
	if err != nil {
		return RuntimeList{}, err
	}
	instances, err := s.store.Instances(ctx, storage.Page{After: query.Cursor, Size: size, Deleted: query.Deleted, Filter: query.Filter})
	list := RuntimeList{Runtimes: make([]Runtime, len(instances))}
	for i, instance := range instances {
		list.Runtimes[i] = s.runtime(instance)
	}
	if len(instances) == size {
		list.NextCursor = instances[size-1].RuntimeID
	}
	return list, err
}

// Runtime returns the status of the runtime that has an instance id or runtime id. It never waits for the garden.
func (s *Service) Runtime(ctx context.Context, id string) (RuntimeStatus, error) {
	instance, err := lookup.Runtime(ctx, s.store, id)
	if err != nil {
		return RuntimeStatus{}, err
	}
	status := RuntimeStatus{
		Runtime: s.runtime(instance), Parameters: instance.Parameters, Spec: instance.Spec, Context: instance.Context,
		MaintenanceVersion: instance.MaintenanceVersion, Bindings: []Binding{}, Operations: []Operation{},
	}
	bindings, err := s.store.Bindings(ctx, instance.RuntimeID)
	if err != nil {
		return RuntimeStatus{}, err
	}
	for _, b := range bindings {
		status.Bindings = append(status.Bindings, Binding{b.ID, b.State, b.Grant.Role, b.Grant.Namespace, b.CreatedAt, b.EndsAt})
	}
	operations, err := s.store.Operations(ctx, instance.RuntimeID, shownOperations)
	for _, op := range operations {
		status.Operations = append(status.Operations, s.operation(instance, op))
	}
	return status, err
}

func (s *Service) runtime(instance *model.Instance) Runtime {
	notes := instance.Status.Details
	return Runtime{
		InstanceID: instance.ID, RuntimeID: instance.RuntimeID, Name: instance.Spec.Name, State: instance.Status.Phase, Trouble: instance.Status.Trouble,
		PlanID: instance.PlanID, Plan: instance.PlanName, Provider: instance.Spec.Provider, Region: instance.Spec.Region,
		Tenant: instance.Tenant, Account: cmp.Or(instance.AccountClaim.Account, instance.Spec.Account), Shoot: s.shoot(instance),
		Hold: instance.Hold(), ExpiresAt: instance.Trial.ExpiresAt, DeletesAt: instance.Trial.DeletesAt,
		Secret:       Secret{management.SecretName(instance.RuntimeID), notes.KubeconfigWrittenAt, notes.KubeconfigExpiresAt},
		SkippedSteps: append([]model.PendingRetry{}, notes.PendingRetries...),
		CreatedAt:    instance.CreatedAt, DeletedAt: instance.DeletedAt,
	}
}
