package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// maxQuota keeps a quota within what any database's integer holds.
const maxQuota = 1_000_000

// LimitRequest sets a quota for a tenant in a plan, or blocks a tenant or a plan.
type LimitRequest struct {
	// Plan is a plan's name or id. A quota needs both Tenant and Plan, and a block only one of them.
	Tenant, Plan string
	// Quota is nil for a block.
	Quota *int
	// Reason is shown to a customer whom a block refuses.
	Reason string
}

func (r LimitRequest) check() error {
	isQuota := r.Tenant != "" && r.Plan != ""
	if isQuota && (r.Quota == nil || *r.Quota < 0 || *r.Quota > maxQuota) {
		return model.Refuse(model.RefusedInvalidRequest, "quota must be a number from 0 to %d", maxQuota)
	}
	if !isQuota && r.Quota != nil {
		return model.Refuse(model.RefusedInvalidRequest, "a block takes no quota; set one for a tenant in a plan")
	}
	return model.CheckNote(r.Reason)
}

// SetLimit stores a quota or a block. Instances that exist already are not affected.
func (s *Service) SetLimit(ctx context.Context, request LimitRequest, caller model.Caller) error {
	key, err := s.quotaKey(request.Tenant, request.Plan)
	if err != nil {
		return err
	}
	if err := request.check(); err != nil {
		return err
	}
	detail := "block on "
	if request.Quota != nil {
		detail = fmt.Sprintf("quota of %d for ", *request.Quota)
	}
	detail += s.describeQuotaKey(key) + inParentheses(request.Reason)
	limit := model.Limit{QuotaKey: key, Quota: request.Quota, Reason: request.Reason, SetBy: caller.User}
	return s.transact(ctx, func(tx *storage.Tx) error {
		limit.SetAt = tx.Now
		if err := tx.SetLimit(limit); err != nil {
			return err
		}
		return s.recordTx(tx, nil, caller, model.ActionSetLimit, detail)
	})
}

// RemoveLimit removes a quota or a block. A plan that has left the catalog must be named by its id.
func (s *Service) RemoveLimit(ctx context.Context, tenant, plan string, caller model.Caller) error {
	key, refusal := s.quotaKey(tenant, plan)
	if refusal != nil {
		key = model.QuotaKey{Tenant: tenant, PlanID: plan}
		stored, err := s.store.Limits(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(stored, func(limit model.Limit) bool { return limit.QuotaKey == key }) {
			return refusal
		}
	}
	return s.transact(ctx, func(tx *storage.Tx) error {
		removed, err := tx.RemoveLimit(key)
		if err != nil {
			return err
		}
		if !removed {
			return model.Refuse(model.RefusedLimitNotFound,
				"no operator has set such a limit on %s; `trellis limits list` shows those that are set",
				s.describeQuotaKey(key))
		}
		return s.recordTx(tx, nil, caller, model.ActionRemoveLimit, s.describeQuotaKey(key))
	})
}

// quotaKey checks a tenant's name and resolves a plan's name or id. Either may be empty.
func (s *Service) quotaKey(tenant, planName string) (model.QuotaKey, error) {
	if err := lookup.CheckTenant(tenant); err != nil {
		return model.QuotaKey{}, err
	}
	if planName == "" {
		return model.QuotaKey{Tenant: tenant}, nil
	}
	plan, err := lookup.Plan(s.plans.Current(), planName, "")
	if err != nil {
		return model.QuotaKey{}, err
	}
	return model.QuotaKey{Tenant: tenant, PlanID: plan.ID}, nil
}
