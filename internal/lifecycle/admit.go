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

// admit lets an instance into a seat that it is not in yet. The transaction must go on to store it.
func (s *Service) admit(ctx context.Context, tx *storage.Tx, instanceID string, seat model.QuotaKey) error {
	plan := s.Plans.Current().ByID(seat.PlanID)
	if plan == nil {
		return Refuse(Impossible, "the plan %q is no longer in the catalog", seat.PlanID)
	}
	limits, err := tx.LimitsOn(ctx, seat.Tenant)
	if err != nil {
		return err
	}
	allowance := AllowanceOf(plan, limits)
	if block := allowance.Block; block != nil {
		return Refuse(Invalid, "the operator has blocked new instances of %s%s; contact the operator", s.describeSeat(block.QuotaKey), because(block.Reason))
	}
	if allowance.Quota == nil {
		return nil
	}
	used, admitted, err := tx.Admit(ctx, seat, *allowance.Quota, instanceID)
	if err == nil && !admitted {
		return Refuse(Invalid, "the quota for %s is used up: the limit is %d, and %d are in use; delete an instance, or ask the operator for more",
			s.describeSeat(seat), *allowance.Quota, used)
	}
	return err
}

// admitUpdate is admit for an update, which may leave the instance where it is.
func (s *Service) admitUpdate(ctx context.Context, tx *storage.Tx, instance *model.Instance, op *model.Operation) error {
	seat := op.Desired.QuotaKey()
	// To learn whose an instance has been all along is no move.
	named := seat.PlanID == instance.PlanID && instance.Tenant.Account == model.NoOrganization && namelessStill(instance, op.Desired.Context)
	if op.Kind != model.Update || seat == instance.QuotaKey() || named {
		return nil
	}
	return s.admit(ctx, tx, instance.ID, seat)
}

// SetLimit stores a quota or a block. It bears on new instances only.
func (s *Service) SetLimit(ctx context.Context, limit model.Limit, caller model.Caller) error {
	detail := "block on "
	if limit.Quota != nil {
		detail = fmt.Sprintf("quota of %d for ", *limit.Quota)
	}
	return s.decide(ctx, func(tx *storage.Tx) error {
		limit.SetBy, limit.SetAt = caller.User, tx.Now
		if err := tx.SetLimit(limit); err != nil {
			return err
		}
		return s.RecordIn(tx, nil, caller, model.ActionSetLimit, detail+s.describeSeat(limit.QuotaKey)+because(limit.Reason))
	})
}

// RemoveLimit undoes SetLimit.
func (s *Service) RemoveLimit(ctx context.Context, seat model.QuotaKey, caller model.Caller) error {
	return s.decide(ctx, func(tx *storage.Tx) error {
		removed, err := tx.RemoveLimit(seat)
		if err != nil {
			return err
		}
		if !removed {
			return Refuse(NotFound, "no operator has set such a limit on %s; `trellis limits list` shows those that are set", s.describeSeat(seat))
		}
		return s.RecordIn(tx, nil, caller, model.ActionRemoveLimit, s.describeSeat(seat))
	})
}

func (s *Service) describeSeat(seat model.QuotaKey) string {
	var parts []string
	if seat.Tenant != "" {
		parts = append(parts, fmt.Sprintf("tenant %q", seat.Tenant))
	}
	if plan := s.Plans.Current().ByID(seat.PlanID); plan != nil {
		parts = append(parts, "plan "+plan.Name)
	} else if seat.PlanID != "" {
		parts = append(parts, "plan "+seat.PlanID)
	}
	return strings.Join(parts, " in ")
}

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}
