package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Allowance is what a tenant may have of a plan.
type Allowance struct {
	// Quota is nil for any number. Overridden means that it is an operator's, and not the plan's.
	Quota      *int
	Overridden bool
	// Block is the one on the tenant or the plan, if there is any.
	Block *model.Limit
}

// AllowanceOf applies the limits that bear on a tenant to a plan.
func AllowanceOf(plan *catalog.ResolvedPlan, limits []model.Limit) (allowance Allowance) {
	if plan.Quota > 0 {
		allowance.Quota = &plan.Quota
	}
	for _, limit := range limits {
		switch {
		case limit.PlanID != plan.ID && limit.PlanID != "":
		case limit.Quota == nil:
			allowance.Block = &limit
		default:
			allowance.Quota, allowance.Overridden = limit.Quota, true
		}
	}
	return allowance
}

// checkQuota lets an instance into a seat that it is not in yet. The transaction must go on to store it.
func (s *Service) checkQuota(ctx context.Context, tx *storage.Tx, instanceID string, key model.QuotaKey) error {
	plan := s.plans.Current().ByID(key.PlanID)
	if plan == nil {
		return model.Refuse(model.RefusedPlanRemoved, "the plan %q is no longer in the catalog", key.PlanID)
	}
	limits, err := tx.LimitsOn(ctx, key.Tenant)
	if err != nil {
		return err
	}
	allowance := AllowanceOf(plan, limits)
	if block := allowance.Block; block != nil {
		reason := model.RefusedTenantBlocked
		if block.Tenant == "" {
			reason = model.RefusedPlanBlocked
		}
		return model.Refuse(reason, "the operator has blocked new instances of %s%s", s.describeQuotaKey(block.QuotaKey), inParentheses(block.Reason))
	}
	if allowance.Quota == nil {
		return nil
	}
	used, admitted, err := tx.Admit(ctx, key, *allowance.Quota, instanceID)
	if err == nil && !admitted {
		return model.Refuse(model.RefusedQuotaExceeded, "the quota for %s is used up: the limit is %d, and %d are in use; delete an instance",
			s.describeQuotaKey(key), *allowance.Quota, used)
	}
	return err
}

// checkQuotaOfUpdate is admit for an update, which may leave the instance where it is.
func (s *Service) checkQuotaOfUpdate(ctx context.Context, tx *storage.Tx, instance *model.Instance, op *model.Operation) error {
	key := op.Desired.QuotaKey()
	// To learn whose an instance has been all along is no move.
	named := key.PlanID == instance.PlanID && instance.Tenant.Account == model.NoOrganization && lacksOnlyTenantID(instance, op.Desired.Context)
	if op.Kind != model.Update || key == instance.QuotaKey() || named {
		return nil
	}
	return s.checkQuota(ctx, tx, instance.ID, key)
}

func (s *Service) describeQuotaKey(key model.QuotaKey) string {
	var parts []string
	if key.Tenant != "" {
		parts = append(parts, fmt.Sprintf("tenant %q", key.Tenant))
	}
	if plan := s.plans.Current().ByID(key.PlanID); plan != nil {
		parts = append(parts, "plan "+plan.Name)
	} else if key.PlanID != "" {
		parts = append(parts, "plan "+key.PlanID)
	}
	return strings.Join(parts, " in ")
}

func inParentheses(reason string) string {
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}
