package rollout

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
)

// What a plan has unless it says otherwise, and the most that it may ask for.
const (
	defaultCanaries, defaultWaveSize, defaultParallel = 1, 50, 10
	maxCanaries, maxWaveSize, maxParallel             = 100, 1000, 200
)

// Draft is a rollout that has not been stored: who is affected, in which order, and who is not.
type Draft struct {
	Plan     model.RolloutPlan
	Targets  []*model.Target
	Excluded []Exclusion
}

// Exclusion is a runtime that the selector matches and the rollout leaves alone.
type Exclusion struct {
	InstanceID string `json:"instance_id"`
	RuntimeID  string `json:"runtime_id"`
	Reason     string `json:"reason"`
}

// candidate is a target with what decides its turn.
type candidate struct {
	*model.Target
	// fitness is lower for a better canary.
	fitness int
	wait    time.Duration
}

// Draft works a plan out against the fleet as it is now. It changes nothing.
func (s *Service) Draft(ctx context.Context, plan model.RolloutPlan) (Draft, error) {
	if err := lookup.CheckFilter(plan.Selector); err != nil {
		return Draft{}, err
	}
	plan, err := s.complete(plan)
	if err != nil {
		return Draft{}, err
	}
	if outage := s.garden.Outage(); outage != nil {
		return Draft{}, model.Refuse(model.RefusedGardenUnreachable, "%v", outage)
	}
	draft, now := Draft{Plan: plan, Excluded: []Exclusion{}}, time.Now()
	var candidates []candidate
	for page := (storage.Page{Size: 1000, Filter: plan.Selector}); ; {
		instances, err := s.store.Instances(ctx, page)
		if err != nil {
			return Draft{}, err
		}
		for _, instance := range instances {
			if found, reason := s.consider(instance, plan, now); reason != "" {
				draft.Excluded = append(draft.Excluded, Exclusion{instance.ID, instance.RuntimeID, reason})
			} else {
				candidates = append(candidates, found)
			}
			page.After = instance.RuntimeID
		}
		if len(instances) < page.Size {
			draft.Targets = arrange(candidates, plan)
			break
		}
	}
	// Instances keep the name that their plan had, so an unknown name is an error only if nothing matches.
	if plan.Selector.Plan != "" && len(draft.Targets)+len(draft.Excluded) == 0 {
		return draft, s.checkPlanName(plan.Selector.Plan)
	}
	return draft, nil
}

func (s *Service) checkPlanName(name string) error {
	plan, err := lookup.Plan(s.plans.Current(), name, "")
	if err != nil {
		return err
	}
	if plan.Name != name {
		return model.Refuse(model.RefusedInvalidRequest, "a selector takes a plan's name, which is %s", plan.Name)
	}
	return nil
}

// complete fills a plan in, and refuses one that cannot be meant.
func (s *Service) complete(plan model.RolloutPlan) (model.RolloutPlan, error) {
	plan.Canaries, plan.WaveSize = cmp.Or(plan.Canaries, defaultCanaries), cmp.Or(plan.WaveSize, defaultWaveSize)
	plan.Parallel = cmp.Or(plan.Parallel, defaultParallel)
	for _, number := range []struct {
		name               string
		value, least, most int
	}{
		{"canaries", plan.Canaries, 1, maxCanaries}, {"wave_size", plan.WaveSize, 1, maxWaveSize},
		{"parallel", plan.Parallel, 1, maxParallel}, {"failure_budget", plan.FailureBudget, 0, 1_000_000},
	} {
		if number.value < number.least || number.value > number.most {
			return plan, model.Refuse(model.RefusedInvalidRequest, "%s must be from %d to %d", number.name, number.least, number.most)
		}
	}
	if plan.KubernetesVersion == "" && plan.ImageVersion == "" {
		return plan, model.Refuse(model.RefusedInvalidRequest, "a rollout needs a kubernetes_version, an image_version or both")
	}
	for _, version := range []string{plan.KubernetesVersion, plan.ImageVersion} {
		if version != "" && !strings.Contains(version, ".") {
			return plan, model.Refuse(model.RefusedInvalidRequest, "%q must be a minor or a full version, such as 1.35 or 1.35.4", version)
		}
	}
	var first error
	for _, resolved := range s.plans.Current().Plans {
		_, _, err := resolved.Versions(plan.KubernetesVersion, plan.ImageVersion)
		if err == nil {
			return plan, nil
		}
		first = cmp.Or(first, err)
	}
	return plan, model.Refuse(model.RefusedVersionNotOffered, "no plan offers this: %v", first)
}

// consider returns a runtime's part in a rollout, or why it has none.
func (s *Service) consider(instance *model.Instance, plan model.RolloutPlan, now time.Time) (found candidate, reason string) {
	watched, _ := s.garden.Watched(instance.RuntimeID, instance.ShootName)
	if reason := unfit(instance, watched); reason != "" {
		return found, reason
	}
	resolved := s.plans.Current().ByID(instance.PlanID)
	if resolved == nil {
		return found, "its plan is not in the catalog"
	}
	upgrade := model.Upgrade{FromKubernetes: watched.Spec.Kubernetes.Version, FromImage: shoot.ImageVersion(watched, instance.Spec)}
	var err error
	if upgrade.ToKubernetes, upgrade.ToImage, err = resolved.Versions(plan.KubernetesVersion, plan.ImageVersion); err != nil {
		return found, err.Error()
	}
	if shoot.Has(watched, instance.Spec, upgrade) {
		return found, needless
	}
	found.Target = &model.Target{RuntimeID: instance.RuntimeID, InstanceID: instance.ID, ShootName: instance.ShootName, State: model.TargetPending, Upgrade: upgrade}
	// A cluster that sleeps or is unwell proves little, and one that is not for production risks least.
	if watched.Status.IsHibernated || shoot.HealthProblem(watched) != "" {
		found.fitness += 2
	}
	if instance.Spec.Purpose == string(gardener.ShootPurposeProduction) {
		found.fitness++
	}
	if plan.InMaintenanceWindow {
		found.wait = shoot.UntilWindow(watched, now)
	}
	return found, ""
}

const needless = "it has the version already"

// unfit says why a runtime cannot be upgraded at all, or returns "".
func unfit(instance *model.Instance, watched *gardener.Shoot) string {
	switch {
	case !instance.InService():
		return "it is " + string(instance.Status.Phase)
	case watched == nil || watched.DeletionTimestamp != nil:
		return "its Shoot is gone or going"
	}
	return ""
}

// arrange gives each its wave. Waves follow the maintenance windows round the clock, or each would take a day.
func arrange(candidates []candidate, plan model.RolloutPlan) []*model.Target {
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.fitness, b.fitness), cmp.Compare(a.wait, b.wait))
	})
	canaries := min(plan.Canaries, len(candidates))
	slices.SortStableFunc(candidates[canaries:], func(a, b candidate) int { return cmp.Compare(a.wait, b.wait) })
	targets := make([]*model.Target, len(candidates))
	for place, found := range candidates {
		if found.Place = place; place >= canaries {
			found.Wave = 1 + (place-canaries)/plan.WaveSize
		}
		targets[place] = found.Target
	}
	return targets
}
