package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
)

// Tenant returns a tenant's usage of each plan. Any name is a valid tenant, even one without instances.
func (s *Service) Tenant(ctx context.Context, platform, tenant string) (adminapi.Tenant, error) {
	platform, err := lookup.PlatformOrDefault(s.platforms, platform)
	if err != nil {
		return adminapi.Tenant{}, err
	}
	if err := lookup.CheckTenant(tenant); err != nil {
		return adminapi.Tenant{}, err
	}
	limits, err := s.store.LimitsOn(ctx, tenant)
	if err != nil {
		return adminapi.Tenant{}, err
	}
	view := adminapi.Tenant{Platform: platform, Tenant: tenant}
	for _, plan := range s.plans.Current().Plans {
		key := model.QuotaKey{Platform: platform, Tenant: tenant, PlanID: plan.ID}
		used, err := s.store.Use(ctx, key, "")
		if err != nil {
			return adminapi.Tenant{}, err
		}
		allowance := lifecycle.AllowanceOf(plan, key, limits)
		view.Plans = append(view.Plans, adminapi.PlanUsage{
			Plan: plan.Name, PlanID: plan.ID, Used: used,
			Quota: allowance.Quota, Overridden: allowance.Overridden, Blocked: allowance.Block != nil,
		})
	}
	return view, nil
}

// Limits returns the quotas and blocks that operators have set.
func (s *Service) Limits(ctx context.Context) (adminapi.LimitList, error) {
	limits, err := s.store.Limits(ctx)
	list := adminapi.LimitList{Limits: make([]adminapi.Limit, len(limits))}
	for i, limit := range limits {
		list.Limits[i] = adminapi.Limit{
			Platform: limit.Platform, Tenant: limit.Tenant, PlanID: limit.PlanID, Quota: limit.Quota,
			Reason: limit.Reason, SetBy: limit.SetBy, SetAt: limit.SetAt,
		}
		if plan := s.plans.Current().ByID(limit.PlanID); plan != nil {
			list.Limits[i].Plan = plan.Name
		}
	}
	return list, err
}
