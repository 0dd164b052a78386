package rollout

import (
	"errors"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/model"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// change alters a healthy runtime for one test case.
type change func(*runtime)

// runtimeWith returns a ready runtime at Kubernetes 1.34.0, with the given changes.
func runtimeWith(changes ...change) runtime {
	r := runtime{phase: model.PhaseReady, inService: true, planDigest: "today", shoot: &gardener.Shoot{}}
	r.shoot.Spec.Kubernetes.Version = "1.34.0"
	r.shoot.Status.LastOperation = &gardener.LastOperation{State: gardener.LastOperationStateSucceeded}
	for _, apply := range changes {
		apply(&r)
	}
	return r
}

func planUnknown(r *runtime) { r.planDigest = "" }
func planNotApplicable(r *runtime) {
	r.gap = &drift.PlanGap{Summary: "it cannot be applied", Obstacle: "costCentre: is required"}
}
func outOfService(r *runtime)  { r.inService = false }
func noShoot(r *runtime)       { r.shoot = nil }
func shootDeleting(r *runtime) { r.shoot.DeletionTimestamp = &metav1.Time{Time: noon} }
func upgraded(r *runtime)      { r.shoot.Spec.Kubernetes.Version = "1.35.4" }
func hibernated(r *runtime)    { r.shoot.Status.IsHibernated = true }
func production(r *runtime)    { r.spec.Purpose = "production" }
func gardenerFailed(r *runtime) {
	r.shoot.Status.LastOperation.State = gardener.LastOperationStateFailed
}
func busy(r *runtime)       { r.busy = true }
func hasError(r *runtime)   { r.hasError = true }
func gardenDown(r *runtime) { r.gardenDown = true }

func windowAtThree(r *runtime) {
	window := &gardener.MaintenanceTimeWindow{Begin: "150000+0000", End: "160000+0000"}
	r.shoot.Spec.Maintenance = &gardener.Maintenance{TimeWindow: window}
}

func offered(string, string) (string, string, error)    { return "1.35.4", "", nil }
func notOffered(string, string) (string, string, error) { return "", "", errors.New("not offered") }

func TestWhichRuntimesAreLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		runtime runtime
		resolve resolveVersions
		want    model.Reason
	}{
		"ready":               {runtimeWith(), offered, ""},
		"busy":                {runtimeWith(busy), offered, ""},
		"not in service":      {runtimeWith(outOfService, noShoot), offered, model.ReasonNotInService},
		"without a Shoot":     {runtimeWith(noShoot), offered, model.ReasonShootNotFound},
		"Shoot being deleted": {runtimeWith(shootDeleting), offered, model.ReasonShootDeleting},
		"plan removed":        {runtimeWith(planUnknown), nil, model.ReasonPlanUnknown},
		"plan not applicable": {runtimeWith(planNotApplicable), offered, model.ReasonPlanNotApplicable},
		"version not in plan": {runtimeWith(), notOffered, model.ReasonVersionNotOffered},
		"at the version":      {runtimeWith(upgraded), offered, model.ReasonAlreadyUpgraded},
	} {
		t.Run(name, func(t *testing.T) {
			found, why := evaluate(c.runtime, c.resolve, model.RolloutPlan{KubernetesVersion: "1.35"}, noon)
			require.Equal(t, c.want, why.reason)
			if c.want == "" {
				assert.Equal(t, model.Upgrade{FromKubernetes: "1.34.0", ToKubernetes: "1.35.4"}, found.target.Upgrade)
			} else {
				assert.NotEmpty(t, why.message)
			}
		})
	}
}

func TestCanariesAndWaves(t *testing.T) {
	for name, c := range map[string]struct {
		plan     model.RolloutPlan
		runtimes []runtime
		// order has indexes into runtimes, and waves has the wave at each place of that order.
		order, waves []int
	}{
		"waves are filled in order": {
			plan:     model.RolloutPlan{Canaries: 1, WaveSize: 2},
			runtimes: []runtime{runtimeWith(), runtimeWith(), runtimeWith(), runtimeWith()},
			order:    []int{0, 1, 2, 3}, waves: []int{0, 1, 1, 2},
		},
		"more canaries than runtimes": {
			plan:     model.RolloutPlan{Canaries: 5, WaveSize: 2},
			runtimes: []runtime{runtimeWith(), runtimeWith()},
			order:    []int{0, 1}, waves: []int{0, 0},
		},
		"a healthy production cluster is a better canary than a hibernated or failed one": {
			plan:     model.RolloutPlan{Canaries: 2, WaveSize: 9},
			runtimes: []runtime{runtimeWith(hibernated), runtimeWith(gardenerFailed), runtimeWith(production), runtimeWith()},
			order:    []int{3, 2, 0, 1}, waves: []int{0, 0, 1, 1},
		},
		"after the canaries, open windows come first": {
			plan:     model.RolloutPlan{Canaries: 1, WaveSize: 1, InMaintenanceWindow: true},
			runtimes: []runtime{runtimeWith(windowAtThree), runtimeWith(hibernated), runtimeWith()},
			order:    []int{2, 1, 0}, waves: []int{0, 1, 2},
		},
		"windows count only if the plan keeps to them": {
			plan:     model.RolloutPlan{Canaries: 1, WaveSize: 1},
			runtimes: []runtime{runtimeWith(windowAtThree), runtimeWith()},
			order:    []int{0, 1}, waves: []int{0, 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var candidates []candidate
			index := map[*model.Target]int{}
			for i, r := range c.runtimes {
				found, _ := evaluate(r, offered, c.plan, noon)
				index[found.target] = i
				candidates = append(candidates, found)
			}
			var order, waves []int
			for place, target := range assignWaves(candidates, c.plan) {
				assert.Equal(t, place, target.Place)
				order = append(order, index[target])
				waves = append(waves, target.Wave)
			}
			assert.Equal(t, c.order, order)
			assert.Equal(t, c.waves, waves)
		})
	}
}
