package steps

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// comparePlan records whether a runtime is behind its plan, for the condition UpToDate, lists and metrics.
// It runs only in the background, and calls nothing.
type comparePlan struct{ Deps }

func (comparePlan) Name() string { return "Compare_Plan" }

// Schedule compares only digests, so it is cheap for a whole fleet.
func (s comparePlan) Schedule(instance *model.Instance, now time.Time) engine.Schedule {
	plan := s.Plans.Current().ByID(instance.PlanID)
	if plan == nil {
		return engine.NotNeeded()
	}
	details := instance.Status.Details
	current := instance.Spec.Plan.Digest == plan.Digest && details.BehindPlan == ""
	return whileUsable(instance, unlessUpdating(instance, engine.NowIf(!current && details.ComparedPlan != plan.Digest, now)))
}

// Run decides in the transaction, so that it compares the spec that is stored.
func (s comparePlan) Run(context.Context, *engine.Task) engine.Result {
	return engine.Decide(func(_ context.Context, _ *engine.Tx, instance *model.Instance) (engine.Result, error) {
		if plan := s.Plans.Current().ByID(instance.PlanID); plan != nil {
			instance.ObservePlan(plan.Digest, plan.Compare(instance.ID, instance.Config).String())
		}
		return engine.Done(), nil
	})
}
