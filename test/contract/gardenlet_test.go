package contract

import (
	"testing"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

// follow reads a Shoot's events until an operation has succeeded, and checks its reports on the way.
func follow(t *testing.T, w watch.Interface, kind gardener.LastOperationType) *gardener.Shoot {
	t.Helper()
	var progress []int32
	for {
		event := nextEvent(t, w)
		require.Contains(t, []watch.EventType{watch.Added, watch.Modified}, event.Type)
		shoot := event.Object.(*gardener.Shoot)
		op := shoot.Status.LastOperation
		if op == nil || op.Type != kind || shoot.Status.ObservedGeneration != shoot.Generation {
			continue
		}
		assert.NotEmpty(t, op.Description)
		progress = append(progress, op.Progress)
		if op.State == succeeded {
			assert.Less(t, progress[0], int32(100), "%s reported no progress", kind)
			assert.IsNonDecreasing(t, progress)
			assert.EqualValues(t, 100, op.Progress)
			return shoot
		}
		require.Equal(t, processing, op.State, op.Description)
	}
}

func lifeOfAShoot(t *testing.T, g garden) {
	shoot := gardentest.NewShoot()
	w, err := g.Shoots.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + shoot.Name})
	require.NoError(t, err)
	defer w.Stop()

	g.Create(shoot)
	shoot = follow(t, w, gardener.LastOperationTypeCreate)
	require.NotNil(t, shoot.Spec.SeedName)
	assert.Contains(t, landscape.Seeds(), *shoot.Spec.SeedName)
	assert.Equal(t, shoot.Spec.SeedName, shoot.Status.SeedName)
	assert.Contains(t, shoot.Finalizers, gardener.GardenerName)
	assert.Equal(t, "shoot--"+landscape.Project+"--"+shoot.Name, shoot.Status.TechnicalID)
	assert.False(t, shoot.Status.IsHibernated)
	require.NotEmpty(t, shoot.Status.AdvertisedAddresses)
	assert.Equal(t, constants.AdvertisedAddressExternal, shoot.Status.AdvertisedAddresses[0].Name)
	available := helper.GetCondition(shoot.Status.Conditions, gardener.ShootAPIServerAvailable)
	require.NotNil(t, available)
	assert.Equal(t, gardener.ConditionTrue, available.Status)

	patched := g.Patch(shoot.Name, specChange)
	assert.Equal(t, patched.Generation, follow(t, w, gardener.LastOperationTypeReconcile).Status.ObservedGeneration)

	g.Delete(shoot.Name)
	deleted := follow(t, w, gardener.LastOperationTypeDelete)
	assert.Equal(t, patched.Generation+1, deleted.Generation, "deletion raises the generation")
	g.WaitUntilGone(shoot.Name)
}

func holdingTheProject(t *testing.T, g garden) {
	g.HoldProject()
	waiting, given := g.Create(gardentest.NewShoot()), g.Create(gardentest.NewShoot())
	given = g.SetStatus(given.Name, gardentest.Status{State: failed, Description: "Quota exceeded."})
	assert.Equal(t, waiting.ResourceVersion, g.Get(waiting.Name).ResourceVersion)

	g.ReleaseProject()
	g.WaitUntilSucceeded(waiting.Name)
	assert.Equal(t, given.Status.LastOperation, g.Get(given.Name).Status.LastOperation)
}

func holdingAShoot(t *testing.T, g garden) {
	name := g.readyShoot().Name
	g.HoldShoot(name)
	patched := g.Patch(name, specChange)
	g.letGardenletWork()
	assert.Equal(t, patched.ResourceVersion, g.Get(name).ResourceVersion)

	for _, status := range []gardentest.Status{
		{Type: gardener.LastOperationTypeReconcile, State: succeeded, Progress: 100, Description: "Written by the test."},
		{State: failed, Description: "Quota exceeded.", Codes: []gardener.ErrorCode{gardener.ErrorInfraQuotaExceeded}},
	} {
		g.HoldShoot(name)
		written := g.SetStatus(name, status)
		g.ReleaseShoot(name)
		g.letGardenletWork()
		assert.Equal(t, written.Status.LastOperation, g.Get(name).Status.LastOperation, "a finished status stays")
	}
	assert.Equal(t, []gardener.ErrorCode{gardener.ErrorInfraQuotaExceeded}, g.Get(name).Status.LastErrors[0].Codes)

	g.Annotate(name, constants.GardenerOperation, constants.ShootOperationRetry)
	assert.Empty(t, g.WaitUntilSucceeded(name).Status.LastErrors)

	g.HoldShoot(name)
	g.SetStatus(name, gardentest.Status{State: gardener.LastOperationStateError, Description: "Timed out."})
	g.ReleaseShoot(name)
	g.WaitUntilSucceeded(name)
}

func failedDeletion(t *testing.T, g garden) {
	name := g.readyShoot().Name
	g.HoldShoot(name)
	g.Delete(name)
	g.SetStatus(name, gardentest.Status{Type: gardener.LastOperationTypeDelete, State: failed, Description: "The network is in use."})
	g.ReleaseShoot(name)

	g.Delete(name)
	refused(t, g.tryPatch(t, name, specChange), invalid, "spec")
	g.letGardenletWork()
	assert.Equal(t, failed, g.Get(name).Status.LastOperation.State, "asking again does not resume it")

	g.Annotate(name, constants.GardenerOperation, constants.ShootOperationRetry)
	g.WaitUntilGone(name)
}
