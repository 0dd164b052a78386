package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// maxQuota keeps a quota within what any database's integer holds.
const maxQuota = 1_000_000

// LimitTarget is what a quota or a block is on.
type LimitTarget struct {
	// Platform may be empty. A tenant is then the default platform's, and a block on a plan is for all platforms.
	Platform string
	// Plan is a plan's name or id. A quota needs both Tenant and Plan, and a block only one of them.
	Tenant, Plan string
}

// platform returns the platform as it is stored.
func (t LimitTarget) platform() string {
	if t.Tenant == "" {
		return t.Platform
	}
	return cmp.Or(t.Platform, model.DefaultPlatform)
}

// LimitRequest sets a quota for a tenant in a plan, or blocks a tenant or a plan.
type LimitRequest struct {
	LimitTarget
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
	if model.TrimName(r.Tenant) != r.Tenant {
		return model.Refuse(model.RefusedInvalidRequest, "the tenant %q begins or ends with white space; remove it", r.Tenant)
	}
	return model.CheckNote(r.Reason)
}

// SetLimit stores a quota or a block. Instances that exist already are not affected.
func (s *Service) SetLimit(ctx context.Context, request LimitRequest, caller model.Caller) error {
	key, err := s.quotaKey(request.LimitTarget)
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
func (s *Service) RemoveLimit(ctx context.Context, target LimitTarget, caller model.Caller) error {
	key, refusal := s.quotaKey(target)
	if refusal != nil {
		key = model.QuotaKey{Platform: target.platform(), Tenant: target.Tenant, PlanID: target.Plan}
		if plan, err := lookup.Plan(s.plans.Current(), target.Plan, ""); err == nil {
			key.PlanID = plan.ID
		}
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

// quotaKey checks a target's platform and tenant, and resolves its plan.
func (s *Service) quotaKey(target LimitTarget) (model.QuotaKey, error) {
	key := model.QuotaKey{Platform: target.platform(), Tenant: target.Tenant}
	if err := lookup.CheckTenant(key.Tenant); err != nil {
		return model.QuotaKey{}, err
	}
	if key.Platform != "" {
		if err := lookup.CheckPlatform(s.platforms, key.Platform); err != nil {
			return model.QuotaKey{}, err
		}
	}
	if target.Plan == "" {
		return key, nil
	}
	plan, err := lookup.Plan(s.plans.Current(), target.Plan, "")
	if err != nil {
		return model.QuotaKey{}, err
	}
	key.PlanID = plan.ID
	return key, nil
}
