package rollout

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/model"
)

func TestCheckPlan(t *testing.T) {
	const v = "1.35"
	assert.NoError(t, checkPlan(withDefaults(model.RolloutPlan{KubernetesVersion: v})))
	assert.NoError(t, checkPlan(model.RolloutPlan{
		ImageVersion: v, Canaries: maxCanaries, WaveSize: maxWaveSize, Parallel: maxParallel, FailureBudget: maxFailureBudget,
	}))
	for named, plan := range map[string]model.RolloutPlan{
		"kubernetes_version": {},
		`"135"`:              {ImageVersion: "135"},
		"canaries":           {KubernetesVersion: v, Canaries: maxCanaries + 1},
		"wave_size":          {KubernetesVersion: v, WaveSize: -1},
		"parallel":           {KubernetesVersion: v, Parallel: maxParallel + 1},
		"failure_budget":     {KubernetesVersion: v, FailureBudget: -1},
		"state":              {KubernetesVersion: v, Selector: model.Filter{State: "redy"}},
	} {
		err := checkPlan(withDefaults(plan))
		assert.Equal(t, model.RefusedInvalidRequest, model.RefusalReason(err), named)
		assert.ErrorContains(t, err, named)
	}
}
