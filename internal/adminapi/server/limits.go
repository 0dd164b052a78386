package server

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
)

func (s *server) Tenant(ctx context.Context, tenant string) (adminapi.Tenant, error) {
	return s.fleet.Tenant(ctx, tenant)
}

func (s *server) Limits(ctx context.Context) (adminapi.LimitList, error) {
	return s.fleet.Limits(ctx)
}

func (s *server) SetQuota(
	ctx context.Context, by model.Caller, tenant, plan string, body adminapi.QuotaRequest,
) (adminapi.LimitList, error) {
	limit := lifecycle.LimitRequest{Tenant: tenant, Plan: plan, Quota: body.Quota, Reason: body.Reason}
	if err := s.lifecycle.SetLimit(ctx, limit, by); err != nil {
		return adminapi.LimitList{}, err
	}
	return s.fleet.Limits(ctx)
}

func (s *server) RemoveQuota(ctx context.Context, by model.Caller, tenant, plan string) (adminapi.LimitList, error) {
	if err := s.lifecycle.RemoveLimit(ctx, tenant, plan, by); err != nil {
		return adminapi.LimitList{}, err
	}
	return s.fleet.Limits(ctx)
}

// A block is a limit that has only a tenant or only a plan, so these four share the handlers of quotas.

func (s *server) BlockTenant(
	ctx context.Context, by model.Caller, tenant string, body adminapi.BlockRequest,
) (adminapi.LimitList, error) {
	return s.SetQuota(ctx, by, tenant, "", body)
}

func (s *server) UnblockTenant(ctx context.Context, by model.Caller, tenant string) (adminapi.LimitList, error) {
	return s.RemoveQuota(ctx, by, tenant, "")
}

func (s *server) BlockPlan(
	ctx context.Context, by model.Caller, plan string, body adminapi.BlockRequest,
) (adminapi.LimitList, error) {
	return s.SetQuota(ctx, by, "", plan, body)
}

func (s *server) UnblockPlan(ctx context.Context, by model.Caller, plan string) (adminapi.LimitList, error) {
	return s.RemoveQuota(ctx, by, "", plan)
}
