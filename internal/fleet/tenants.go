package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
)

// maxQuota keeps a quota within what any database's integer holds.
const maxQuota = 1_000_000

// Tenant is what one tenant's account has, and may have, of each plan.
type Tenant struct {
	Tenant string    `json:"tenant"`
	Plans  []PlanUse `json:"plans"`
}

// PlanUse is a tenant's standing in one plan.
type PlanUse struct {
	Plan   string `json:"plan"`
	PlanID string `json:"plan_id"`
	Used   int    `json:"used"`
	// Quota is absent for any number. Overridden means that it is an operator's, and not the plan's.
	Quota      *int `json:"quota,omitempty"`
	Overridden bool `json:"overridden"`
	// Blocked means that the tenant or the plan is.
	Blocked bool `json:"blocked"`
}

// LimitList is every quota and block that operators have set.
type LimitList struct {
	Limits []Limit `json:"limits"`
}

// Limit is a quota for a tenant in a plan or, without a quota, a block on a tenant or on a plan.
type Limit struct {
	Tenant string    `json:"tenant,omitempty"`
	Plan   string    `json:"plan,omitempty"`
	PlanID string    `json:"plan_id,omitempty"`
	Quota  *int      `json:"quota,omitempty"`
	Reason string    `json:"reason,omitempty"`
	SetBy  string    `json:"set_by"`
	SetAt  time.Time `json:"set_at"`
}

// LimitOn names a tenant, a plan by its name or id, or both.
type LimitOn struct{ Tenant, Plan string }

// LimitRequest sets a limit. A tenant in a plan needs a quota; a block takes none. A customer who is
// refused by a block is told its reason.
type LimitRequest struct {
	Quota  *int   `json:"quota,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func checkTenant(tenant string) error {
	if len(tenant) > 255 || !model.Storable(tenant) {
		return invalid("a tenant is UTF-8 of at most 255 bytes, without NUL characters")
	}
	return nil
}

// Tenant returns a tenant's use of each plan. Any tenant has one, since a tenant is only a name.
func (d *Service) Tenant(ctx context.Context, tenant string) (Tenant, error) {
	if err := checkTenant(tenant); err != nil {
		return Tenant{}, err
	}
	limits, err := d.Lifecycle.Store.LimitsOn(ctx, tenant)
	if err != nil {
		return Tenant{}, err
	}
	view := Tenant{Tenant: tenant}
	for _, plan := range d.Lifecycle.Plans.Current().Plans {
		used, err := d.Lifecycle.Store.Use(ctx, model.QuotaKey{Tenant: tenant, PlanID: plan.ID}, "")
		if err != nil {
			return Tenant{}, err
		}
		allowance := lifecycle.AllowanceOf(plan, limits)
		view.Plans = append(view.Plans, PlanUse{plan.Name, plan.ID, used, allowance.Quota, allowance.Overridden, allowance.Block != nil})
	}
	return view, nil
}

// Limits returns what operators have set.
func (d *Service) Limits(ctx context.Context) (LimitList, error) {
	limits, err := d.Lifecycle.Store.Limits(ctx)
	list := LimitList{Limits: make([]Limit, len(limits))}
	for i, limit := range limits {
		list.Limits[i] = Limit{Tenant: limit.Tenant, PlanID: limit.PlanID, Quota: limit.Quota, Reason: limit.Reason, SetBy: limit.SetBy, SetAt: limit.SetAt}
		if plan := d.Lifecycle.Plans.Current().ByID(limit.PlanID); plan != nil {
			list.Limits[i].Plan = plan.Name
		}
	}
	return list, err
}

// SetLimit overrides a quota or blocks, and returns all limits as they then are. Instances that exist stay.
func (d *Service) SetLimit(ctx context.Context, by model.Caller, on LimitOn, request LimitRequest) (LimitList, error) {
	seat, err := d.seat(on)
	switch isQuota := on.Tenant != "" && on.Plan != ""; {
	case err != nil:
	case isQuota && (request.Quota == nil || *request.Quota < 0 || *request.Quota > maxQuota):
		err = invalid("quota must be a number from 0 to %d", maxQuota)
	case !isQuota && request.Quota != nil:
		err = invalid("a block takes no quota; set one for a tenant in a plan")
	default:
		err = checkReason(request.Reason)
	}
	if err == nil {
		err = d.Lifecycle.SetLimit(ctx, model.Limit{QuotaKey: seat, Quota: request.Quota, Reason: request.Reason}, by)
	}
	if err != nil {
		return LimitList{}, err
	}
	return d.Limits(ctx)
}

// RemoveLimit undoes SetLimit. A plan that has left the catalog is named by its id.
func (d *Service) RemoveLimit(ctx context.Context, by model.Caller, on LimitOn) (LimitList, error) {
	seat, err := d.seat(on)
	if err != nil {
		seat = model.QuotaKey{Tenant: on.Tenant, PlanID: on.Plan}
		stored, failure := d.Lifecycle.Store.Limits(ctx)
		if !slices.ContainsFunc(stored, func(limit model.Limit) bool { return limit.QuotaKey == seat }) {
			return LimitList{}, cmp.Or(failure, err)
		}
	}
	if err := d.Lifecycle.RemoveLimit(ctx, seat, by); err != nil {
		return LimitList{}, err
	}
	return d.Limits(ctx)
}

func (d *Service) seat(on LimitOn) (model.QuotaKey, error) {
	if err := checkTenant(on.Tenant); err != nil || on.Plan == "" {
		return model.QuotaKey{Tenant: on.Tenant}, err
	}
	plan, err := d.plan(on.Plan, "")
	if err != nil {
		return model.QuotaKey{}, err
	}
	return model.QuotaKey{Tenant: on.Tenant, PlanID: plan.ID}, nil
}
