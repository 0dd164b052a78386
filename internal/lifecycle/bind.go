package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

const (
	maxBindings = 10
	// clusterTimeout is what a request may spend on the cluster, and still answer within ten seconds.
	clusterTimeout = 7 * time.Second
	// storeTimeout is what storing the outcome may take, beyond what is left of that.
	storeTimeout = 2 * time.Second
	// reservationTTL is how long after a request its objects are taken to have arrived, or never to.
	reservationTTL = 15 * time.Second
)

// Access makes and removes bindings in clusters.
type Access interface {
	Grant(context.Context, *model.Instance, *model.Binding) (model.Credentials, error)
	Revoke(context.Context, *model.Instance, *model.Binding) error
}

// BindRequest asks for a binding. One with a predecessor and no parameters inherits that one's.
type BindRequest struct {
	InstanceID, BindingID string
	Predecessor           string
	Parameters            json.RawMessage
	Caller                model.Caller
}

// Bound is a binding with its credentials in the clear.
type Bound struct {
	*model.Binding
	Credentials model.Credentials
	// Created is false if an earlier or a quicker request made it.
	Created bool
}

// Bind reserves a binding, makes it in the cluster, and then stores its credentials. Identical
// requests work on the same reservation, and all get the credentials of the first to finish.
func (s *Service) Bind(ctx context.Context, request BindRequest) (Bound, error) {
	var instance *model.Instance
	var binding *model.Binding
	err := s.transact(ctx, func(tx *storage.Tx) (err error) {
		instance, err = tx.LockInstance(request.InstanceID)
		if err = checkExists(request.InstanceID, instance, err, model.RefusedInstanceNotFound); err == nil {
			binding, err = s.reserve(ctx, tx, instance, request)
		}
		return err
	})
	if err != nil {
		return Bound{}, err
	}
	if binding.State == model.Active {
		return s.decrypt(binding, false)
	}

	deadline := time.Now().Add(clusterTimeout)
	bounded, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	credentials, failure := s.access.Grant(bounded, instance, binding)

	// The outcome is recorded even if the platform has hung up.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(deadline), 0)+storeTimeout)
	defer cancel()
	var created bool
	err = s.transact(ctx, func(tx *storage.Tx) (err error) {
		binding, created, err = s.completeReservation(ctx, tx, binding, credentials, failure == nil)
		if err != nil || !created {
			return err
		}
		return s.recordTx(tx, instance, request.Caller, model.ActionBind, binding.ID+", as "+binding.Grant.Role)
	})
	switch {
	case err != nil:
		return Bound{}, err
	case binding.State == model.Active:
		return s.decrypt(binding, created)
	case errors.Is(failure, model.ErrHibernated):
		return Bound{}, model.Refuse(model.RefusedClusterHibernated, `the cluster is hibernated; wake it with the parameter "hibernated": false, then bind again`)
	case failure != nil:
		return Bound{}, model.Refuse(model.RefusedClusterUnreachable, "the binding could not be made in the cluster; repeat the request later. The cause: %s", ForCustomer(failure.Error()))
	default:
		return Bound{}, model.Refuse(model.RefusedConcurrentChange, "binding %q was deleted while it was being made; repeat the request", request.BindingID)
	}
}

func (s *Service) reserve(ctx context.Context, tx *storage.Tx, instance *model.Instance, request BindRequest) (*model.Binding, error) {
	bindings, err := tx.Bindings(ctx, instance.RuntimeID)
	if err != nil {
		return nil, err
	}
	binding := findBinding(bindings, request.BindingID)
	if binding != nil && !binding.Live(tx.Now) {
		binding.Revoke(tx.Now) // which frees its id
		if err := tx.SaveBinding(instance, binding); err != nil {
			return nil, err
		}
		binding = nil
	}
	switch {
	case binding != nil && !sameBinding(binding, request):
		return nil, model.Refuse(model.RefusedBindingExists, "binding %q exists with other parameters; choose another id, or delete that binding", request.BindingID)
	case binding != nil && binding.State == model.Active:
		return binding, nil
	case !instance.InService():
		return nil, refuseUnavailable(instance)
	case instance.OnHold():
		return nil, refuseOnHold(instance)
	case binding == nil:
		live := slices.DeleteFunc(bindings, func(b *model.Binding) bool { return !b.Live(tx.Now) })
		if binding, err = s.newBinding(instance, live, request, tx.Now); err != nil {
			return nil, err
		}
	}
	binding.Requests++
	binding.EndsAt = tx.Now.Add(reservationTTL)
	if err := tx.SaveBinding(instance, binding); err != nil {
		return nil, err
	}
	// Upkeep sets its timer by the reservation, and so cleans up if this process dies.
	return binding, s.engine.EnqueueTx(ctx, tx, instance.RuntimeID)
}

func (s *Service) newBinding(instance *model.Instance, live []*model.Binding, request BindRequest, now time.Time) (*model.Binding, error) {
	if request.Predecessor != "" {
		predecessor := findBinding(live, request.Predecessor)
		if predecessor == nil {
			return nil, model.Refuse(model.RefusedPredecessorNotFound, "predecessor_binding_id %q is unknown or has expired; create a binding without it", request.Predecessor)
		}
		if catalog.SameParameters(request.Parameters, nil) {
			request.Parameters = predecessor.Parameters
		}
	}
	plan, err := s.findPlan(instance.ServiceID, instance.PlanID)
	if err != nil {
		return nil, err
	}
	grant, err := plan.Grant(request.Parameters)
	if err != nil {
		return nil, model.Refuse(model.RefusedInvalidParameters, "%v", err)
	}
	if len(live) >= maxBindings {
		return nil, model.Refuse(model.RefusedTooManyBindings, "instance %q has %d bindings, which is the limit; delete one, or wait until one expires", instance.ID, len(live))
	}
	return &model.Binding{
		Name: model.NewBindingName(), RuntimeID: instance.RuntimeID, ID: request.BindingID, State: model.Pending,
		Predecessor: request.Predecessor, Parameters: request.Parameters, Grant: grant, CreatedAt: now,
	}, nil
}

func sameBinding(binding *model.Binding, request BindRequest) bool {
	inherits := request.Predecessor != "" && catalog.SameParameters(request.Parameters, nil)
	return binding.Predecessor == request.Predecessor && (inherits || catalog.SameParameters(binding.Parameters, request.Parameters))
}

// completeReservation ends one request's work on a reservation, and returns the binding as it then stands.
func (s *Service) completeReservation(
	ctx context.Context, tx *storage.Tx, reserved *model.Binding, credentials model.Credentials, granted bool,
) (binding *model.Binding, created bool, err error) {
	instance, err := tx.LockRuntime(reserved.RuntimeID)
	if err != nil {
		return nil, false, err
	}
	bindings, err := tx.Bindings(ctx, reserved.RuntimeID)
	if binding = findBinding(bindings, reserved.ID); binding == nil || binding.Name != reserved.Name || !binding.Live(tx.Now) {
		return reserved, false, err
	}
	if binding.State == model.Active {
		return binding, false, nil
	}
	if binding.Requests--; granted {
		secret, err := json.Marshal(credentials)
		if err != nil {
			return nil, false, err
		}
		binding.KeyName, binding.Sealed = s.keys.Seal(secret, binding.Name)
		binding.State, binding.EndsAt = model.Active, credentials.ExpiresAt
	} else if binding.Requests == 0 {
		binding.Revoke(tx.Now)
	}
	return binding, granted, tx.SaveBinding(instance, binding)
}
