package lifecycle

import (
	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/platforms"
)

func (s *Service) findPlan(serviceID, planID string) (*catalog.ResolvedPlan, error) {
	plan, err := s.plans.Current().Plan(serviceID, planID)
	if err != nil {
		return nil, model.Refuse(model.RefusedPlanNotFound, "%v", err)
	}
	return plan, nil
}

// checkSold refuses a plan that is not in a platform's catalog. Instances that have the plan already can keep it.
func checkSold(platform platforms.Platform, plan *catalog.ResolvedPlan) error {
	if platform.Sells(plan) {
		return nil
	}
	return model.Refuse(model.RefusedPlanNotFound,
		"plan_id %q is not in this platform's catalog; have the platform fetch the catalog again", plan.ID)
}

// checkMaintenance refuses a maintenance_info version other than the plan's. A request need not send one.
func checkMaintenance(plan *catalog.ResolvedPlan, version string) error {
	if version == "" || version == plan.MaintenanceInfo.Version {
		return nil
	}
	return model.Refuse(model.RefusedMaintenanceInfoConflict,
		"maintenance_info.version is %q, but plan %s is at %q; have the platform fetch the catalog again",
		version, plan.Name, plan.MaintenanceInfo.Version)
}

// trialOf returns the trial settings of an instance's plan, or nil if that plan is not a trial.
func (s *Service) trialOf(instance *model.Instance) *catalog.Trial {
	if plan := s.plans.Current().ByID(instance.PlanID); plan != nil {
		return plan.Trial
	}
	return nil
}
