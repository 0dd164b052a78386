package fleet

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
)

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

// Tenant returns a tenant's use of each plan. Any tenant has one, since a tenant is only a name.
func (s *Service) Tenant(ctx context.Context, tenant string) (Tenant, error) {
	if err := lookup.CheckTenant(tenant); err != nil {
		return Tenant{}, err
	}
	limits, err := s.store.LimitsOn(ctx, tenant)
	if err != nil {
		return Tenant{}, err
	}
	view := Tenant{Tenant: tenant}
	for _, plan := range s.plans.Current().Plans {
		used, err := s.store.Use(ctx, model.QuotaKey{Tenant: tenant, PlanID: plan.ID}, "")
		if err != nil {
			return Tenant{}, err
		}
		allowance := lifecycle.AllowanceOf(plan, limits)
		view.Plans = append(view.Plans, PlanUse{plan.Name, plan.ID, used, allowance.Quota, allowance.Overridden, allowance.Block != nil})
	}
	return view, nil
}

// Limits returns what operators have set.
func (s *Service) Limits(ctx context.Context) (LimitList, error) {
	limits, err := s.store.Limits(ctx)
	list := LimitList{Limits: make([]Limit, len(limits))}
	for i, limit := range limits {
		list.Limits[i] = Limit{Tenant: limit.Tenant, PlanID: limit.PlanID, Quota: limit.Quota, Reason: limit.Reason, SetBy: limit.SetBy, SetAt: limit.SetAt}
		if plan := s.plans.Current().ByID(limit.PlanID); plan != nil {
			list.Limits[i].Plan = plan.Name
		}
	}
	return list, err
}
