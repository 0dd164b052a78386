package harness

import (
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// RolloutWhen waits until a rollout meets a condition, and returns it as it was then.
func (p *Platform) RolloutWhen(id, what string, holds func(adminapi.RolloutStatus) bool) (last adminapi.RolloutStatus) {
	p.T.Helper()
	defer func() {
		if p.T.Failed() {
			p.T.Logf("the rollout was last %+v", last.Rollout)
		}
	}()
	Until(p.T, what, func() bool {
		var err error
		last, err = p.Admin().Rollout(p.T.Context(), id)
		require.NoError(p.T, err)
		return holds(last)
	})
	return last
}

// RolloutIs waits until a rollout is in a state, and none of its upgrades is running.
func (p *Platform) RolloutIs(id string, state model.RolloutState) adminapi.RolloutStatus {
	p.T.Helper()
	return p.RolloutWhen(id, "the rollout is "+string(state), func(r adminapi.RolloutStatus) bool { return r.State == state && r.Progress.Running == 0 })
}
