package lifecycle

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Request is what a platform sends to create or change an instance.
type Request struct {
	InstanceID         string
	ServiceID, PlanID  string
	MaintenanceVersion string
	Parameters         json.RawMessage
	Context            model.Context
	// Active is the context's word on suspension, if it has one.
	Active *bool
	Caller model.Caller
}

// Provision starts the creation of a runtime, or recognises a request that it has seen before.
func (s *Service) Provision(ctx context.Context, request Request) (accepted Accepted, err error) {
	plan, err := s.findPlan(request.ServiceID, request.PlanID)
	if err != nil {
		return Accepted{}, err
	}
	if err := checkMaintenance(plan, request.MaintenanceVersion); err != nil {
		return Accepted{}, err
	}
	// A repeat is answered as such even if the catalog no longer allows what it asks for.
	desired, invalid := plan.Create(request.InstanceID, request.Parameters, request.Context)
	if invalid != nil {
		invalid = model.Refuse(model.RefusedInvalidParameters, "%v", invalid)
	}
	desired.Context.Suspended = request.Active != nil && !*request.Active
	op := model.Operation{Kind: model.Provision, Caller: request.Caller, Desired: desired}

	err = s.transact(ctx, func(tx *storage.Tx) error {
		var instance *model.Instance
		used, limited, err := tx.Prospect(ctx, request.InstanceID, desired.Tenant.Account)
		if used {
			instance, err = tx.LockInstance(request.InstanceID)
		}
		switch {
		case errors.Is(err, storage.ErrNotFound):
			return storage.ErrDuplicate // a twin has just replaced the tombstone, so decide again
		case err != nil:
			return err
		case used && instance.Status.Phase != model.PhaseDeleted:
			accepted, err = s.provisionAgain(ctx, tx, instance, request, op, invalid)
			accepted.Instance = instance
			return err
		case invalid != nil:
			return invalid
		case limited || plan.Quota > 0:
			if err := s.checkQuota(ctx, tx, request.InstanceID, desired.QuotaKey()); err != nil {
				return err
			}
		}
		accepted, err = s.create(ctx, tx, request.InstanceID, instance, plan, op)
		return err
	})
	return accepted, err
}

func (s *Service) create(ctx context.Context, tx *storage.Tx, id string, tombstone *model.Instance, plan *catalog.ResolvedPlan, op model.Operation) (Accepted, error) {
	if tombstone != nil {
		tombstone.Replaced = true
		if err := tx.SaveState(tombstone); err != nil {
			return Accepted{}, err
		}
	}
	instance := model.NewInstance(id, tx.Now)
	instance.Suspended = op.Desired.Context.Suspended
	if plan.Trial != nil {
		duration, grace := plan.Trial.Spans()
		instance.Trial.RunUntil(tx.Now.Add(duration), grace)
	}
	instance.Begin(&op, tx.Now)
	return Accepted{OperationID: op.ID, Instance: instance}, s.engine.Accept(ctx, tx, instance, &op)
}

func (s *Service) provisionAgain(
	ctx context.Context, tx *storage.Tx, instance *model.Instance, request Request, op model.Operation, invalid error,
) (Accepted, error) {
	difference := describeDifference(instance, request)
	switch {
	case instance.Status.Phase == model.PhaseDeprovisioning || instance.ClusterLost():
		return Accepted{}, refuseUnavailable(instance)
	case difference != "" && invalid != nil:
		return Accepted{}, invalid
	case difference != "":
		return Accepted{}, model.Refuse(model.RefusedInstanceExists, "instance %q exists with %s; choose another id, or update that instance", instance.ID, difference)
	case instance.Status.Phase == model.PhaseProvisioning:
		return Accepted{OperationID: instance.LatestOperationID}, nil
	case instance.BusyForPlatform():
		return Accepted{}, refuseUnavailable(instance)
	case instance.Status.Provisioned:
		return Accepted{}, nil
	}
	if instance.Status.Details.ShootUID != "" || invalid != nil {
		// A new attempt goes on with the Shoot as it was made. Without one it gains from a mended catalog.
		op.Desired = instance.Config
	} else if instance.AccountClaim.Account != "" {
		op.Desired.Spec.Account, op.Desired.Spec.AccountPool = instance.Spec.Account, instance.Spec.AccountPool
	}
	if request.Active != nil {
		instance.Suspended = !*request.Active
	}
	op.Desired.Tenant, op.Desired.Context.Suspended = instance.Tenant, instance.Suspended
	return s.begin(ctx, tx, instance, op)
}

// describeDifference names what a request has that the instance has not, or returns "".
func describeDifference(instance *model.Instance, request Request) string {
	switch {
	case instance.PlanID != request.PlanID:
		return "another plan"
	case instance.Tenant != request.Context.Tenant() && !lacksOnlyTenantID(instance, request.Context):
		return "another tenant"
	case !catalog.SameParameters(instance.Parameters, request.Parameters):
		return "other parameters"
	}
	return ""
}

// lacksOnlyTenantID is true of an instance that was stored without the tenant id that its platform sends.
func lacksOnlyTenantID(instance *model.Instance, sent model.Context) bool {
	sent.TenantID = ""
	return instance.Context.TenantID == "" && instance.Tenant == sent.Tenant()
}
