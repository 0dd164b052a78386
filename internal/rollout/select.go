package rollout

import (
	"cmp"
	"slices"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// candidate is a target that has no wave yet.
type candidate struct {
	target *model.Target
	// canaryPenalty is lower for a better canary.
	canaryPenalty int
	// untilWindow is how long it must wait for its maintenance window.
	untilWindow time.Duration
}

const (
	// productionPenalty prefers canaries whose failure costs less.
	productionPenalty = 1
	// unprovenPenalty is for a hibernated or unhealthy cluster, whose upgrade says little about the others.
	unprovenPenalty = 2
)

// resolveVersions turns a rollout's versions into the full versions that one plan of the catalog offers.
type resolveVersions func(kubernetes, image string) (toKubernetes, toImage string, err error)

// evaluate returns a runtime as a candidate, or the cause for leaving it out.
func evaluate(r runtime, resolve resolveVersions, plan model.RolloutPlan, now time.Time) (candidate, cause) {
	if why, found := r.obstacle(); found {
		return candidate{}, why
	}
	toKubernetes, toImage, err := resolve(plan.KubernetesVersion, plan.ImageVersion)
	if err != nil {
		return candidate{}, cause{model.ReasonVersionNotOffered, err.Error()}
	}
	upgrade := model.Upgrade{
		FromKubernetes: r.shoot.Spec.Kubernetes.Version,
		ToKubernetes:   toKubernetes,
		FromImage:      shoot.ImageVersion(r.shoot, r.spec),
		ToImage:        toImage,
	}
	if r.has(upgrade) {
		return candidate{}, causeAlreadyUpgraded
	}
	upgrade.AutoUpdates = shoot.AutoUpdates(r.shoot, upgrade)
	if plan.ApplyPlan {
		upgrade.PlanDigest = r.planDigest
	}

	found := candidate{target: &model.Target{State: model.TargetPending, Upgrade: upgrade}}
	if r.shoot.Status.IsHibernated || shoot.HealthProblem(r.shoot) != "" {
		found.canaryPenalty += unprovenPenalty
	}
	if r.spec.Purpose == string(gardener.ShootPurposeProduction) {
		found.canaryPenalty += productionPenalty
	}
	if plan.InMaintenanceWindow {
		found.untilWindow = shoot.UntilWindow(r.shoot, now)
	}
	return found, cause{}
}

// assignWaves picks the canaries, and divides the other candidates into waves. The waves follow
// the order in which the maintenance windows open. Otherwise each wave could take a whole day.
func assignWaves(candidates []candidate, plan model.RolloutPlan) []*model.Target {
	byWindow := func(a, b candidate) int { return cmp.Compare(a.untilWindow, b.untilWindow) }
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.canaryPenalty, b.canaryPenalty), byWindow(a, b))
	})
	canaries := min(plan.Canaries, len(candidates))
	slices.SortStableFunc(candidates[canaries:], byWindow)

	targets := make([]*model.Target, len(candidates))
	for place, found := range candidates {
		found.target.Place = place
		if place >= canaries {
			found.target.Wave = 1 + (place-canaries)/plan.WaveSize
		}
		targets[place] = found.target
	}
	return targets
}
