//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

const onOld = `{"kubernetesVersion":"1.34"}`

func TestARolloutOverAThousandRuntimesFinishes(t *testing.T) {
	const size, parallel = 1000, 50
	f := newFleet(t)
	broker := f.serve("--garden-qps=10000")
	f.serve("--garden-qps=10000")
	db := harness.OpenDatabase(t, f.database)
	most := 0
	until := func(none string) { // for as long as there is progress
		for left, since := -1, time.Now(); left != 0; time.Sleep(100 * time.Millisecond) {
			most = max(most, len(harness.Column(t, db, "SELECT 1 FROM operations WHERE kind = 'update' AND finished_at IS NULL")))
			if now := len(harness.Column(t, db, none)); now != left {
				left, since = now, time.Now()
			}
			require.Less(t, time.Since(since), harness.Timeout, none)
		}
	}
	for i := range size {
		broker.Accepted(broker.Put(fmt.Sprint(i), "aws", onOld))
	}
	until("SELECT 1 FROM instances WHERE state <> 'ready'")

	created, err := broker.Admin().CreateRollout(t.Context(), model.RolloutPlan{KubernetesVersion: "1.35", Canaries: 3, WaveSize: 200, Parallel: parallel})
	require.NoError(t, err)
	until("SELECT 1 FROM targets WHERE state <> 'succeeded'")
	assert.Equal(t, model.Tally{Succeeded: size}, broker.RolloutIs(created.ID, model.RolloutFinished).Progress)

	shoots, err := f.Shoots.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	versions := map[string]int{}
	for _, shoot := range shoots.Items {
		versions[shoot.Spec.Kubernetes.Version]++
	}
	assert.Equal(t, map[string]int{"1.35.4": size}, versions)
	assert.Len(t, harness.Column(t, db, "SELECT 1 FROM operations WHERE kind = 'update'"), size)
	assert.True(t, most > 1 && most <= parallel, "%d ran at once", most)
}

func TestARolloutStopsAtAFailedCanaryAndSurvivesAKill(t *testing.T) {
	const size = 6
	database, local := testenv.Postgres(t), testenv.LocalGarden(t, "--shared-control-plane")
	s := site{harness.Inspect(t, local.Admin), local, database, t}
	broker := s.serve()
	for i := range size {
		broker.Accepted(broker.Put(fmt.Sprint(i), "aws", onOld))
	}
	var before []*gardener.Shoot
	for i := range size {
		broker.Ends(fmt.Sprint(i), "succeeded")
		before = append(before, s.ShootOf(fmt.Sprint(i)))
	}

	lift := s.fault("--shoot", before[0].Name, "--control-plane", "--fail", "ERR_CONFIGURATION_PROBLEM")
	created, err := broker.Admin().CreateRollout(t.Context(), model.RolloutPlan{KubernetesVersion: "1.35", WaveSize: 3, Parallel: 2, FailureBudget: size})
	require.NoError(t, err)
	halted := broker.RolloutIs(created.ID, model.RolloutHalted)
	assert.Equal(t, model.ReasonCanaryFailed, halted.ReasonCode)
	assert.Equal(t, model.Reason("ERR_CONFIGURATION_PROBLEM"), halted.Targets[0].ReasonCode)
	assert.Contains(t, halted.Reason, "ERR_CONFIGURATION_PROBLEM", "the message quotes Gardener")
	for _, other := range before[1:] {
		assert.Equal(t, other.Generation, s.Get(other.Name).Generation)
	}

	lift()
	s.HoldShoot(before[2].Name)
	s.HoldShoot(before[3].Name)
	_, err = broker.Admin().RetryRollout(t.Context(), created.ID)
	require.NoError(t, err)
	midway := broker.RolloutWhen(created.ID, "two are under way", func(adminapi.RolloutStatus) bool {
		return broker.Step("2", "Wait_For_Shoot_Upgrade").State == model.StepWaiting && broker.Step("3", "Wait_For_Shoot_Upgrade").State == model.StepWaiting
	})
	require.NotZero(t, midway.Progress.Pending)
	broker.Kill()
	s.ReleaseShoot(before[2].Name)
	s.WaitUntilSucceeded(before[2].Name) // one ends while nobody watches, and one after the restart
	broker = s.serve()
	s.ReleaseShoot(before[3].Name)

	assert.Equal(t, model.Tally{Succeeded: size}, broker.RolloutIs(created.ID, model.RolloutFinished).Progress)
	for i := 1; i < size; i++ {
		after := s.Get(before[i].Name)
		assert.Equal(t, "1.35.4", after.Spec.Kubernetes.Version)
		assert.Equal(t, before[i].Generation+1, after.Generation, "Gardener was asked once")
		assert.Len(t, broker.Runtime(fmt.Sprint(i)).Operations, 2)
	}
}
