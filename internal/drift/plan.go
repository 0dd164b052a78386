package drift

import (
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// PlanGap is what applying its plan would do to a runtime that is behind it. Its JSON is public.
type PlanGap struct {
	Summary      string              `json:"summary"`
	Fields       []model.Field       `json:"fields,omitempty"`
	Changes      []shoot.Change      `json:"changes,omitempty"`
	Replacements []shoot.Replacement `json:"replacements,omitempty"`
	LeftAlone    []string            `json:"left_alone,omitempty"`
	Obstacle     string              `json:"obstacle,omitempty"`
}

// OfPlan returns nil unless a runtime is in service and behind its plan. It compares specs, and calls no garden.
func OfPlan(plans *catalog.Snapshot, instance *model.Instance) *PlanGap {
	plan := plans.ByID(instance.PlanID)
	if plan == nil || !instance.InService() {
		return nil
	}
	gap := plan.Compare(instance.ID, instance.Config)
	if !gap.Behind() {
		return nil
	}
	found := &PlanGap{Summary: gap.String(), Fields: gap.Fields, LeftAlone: gap.LeftAlone, Obstacle: gap.Obstacle}
	if gap.Obstacle == "" {
		if err := found.render(instance, gap); err != nil {
			found.Obstacle = err.Error()
			found.Summary = catalog.Gap{Obstacle: found.Obstacle}.String()
		}
	}
	return found
}

func (g *PlanGap) render(instance *model.Instance, gap catalog.Gap) error {
	before, err := shoot.Render(instance, instance.Config)
	if err != nil {
		return err
	}
	after, err := shoot.Render(instance, gap.Config)
	if err != nil {
		return err
	}
	g.Changes, g.Replacements = shoot.Diff(before, after), shoot.Replacements(before, after)
	g.Changes = append(g.Changes, changesOutsideShoot(instance.Spec, gap.Config.Spec)...)
	return nil
}

// changesOutsideShoot has the name of a parameter for each change's path.
func changesOutsideShoot(before, after model.Spec) []shoot.Change {
	type outside struct {
		Administrators      []string     `json:"administrators,omitempty"`
		AdministratorGroups []string     `json:"administratorGroups,omitempty"`
		OIDC                []model.OIDC `json:"oidc,omitempty"`
		Modules             model.Kyma   `json:"modules"`
		DeletionProtection  bool         `json:"deletionProtection"`
	}
	of := func(spec model.Spec) outside {
		return outside{
			spec.Administrators, spec.AdministratorGroups, spec.OIDC, ptr.Deref(spec.Kyma, model.Kyma{}), spec.DeletionProtection,
		}
	}
	return shoot.DiffValues(of(before), of(after))
}

// Finding returns the gap as an entry of a drift report.
func (g *PlanGap) Finding(instance *model.Instance) Finding {
	found := NewFinding(BehindPlan, instance.ID, instance.RuntimeID, instance.ShootName, g.Summary)
	found.PlanGap = g
	if g.Obstacle != "" {
		found.Remedy = "have the customer change those parameters, or change the plan"
	}
	return found
}
