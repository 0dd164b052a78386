package scenario

import (
	"net/http"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// migrating provisions the world's instance, and begins a migration that the gardenlet ignores.
func migrating(w *harness.World) (shoot string, op adminapi.Operation) {
	shoot = w.Provision(w.ID, "aws", `{"name":"mine"}`).Shoot.Name
	w.Garden.HoldShoot(shoot)
	op, err := w.Admin().Migrate(w.T.Context(), w.ID, adminapi.MigrateRequest{Seed: w.Garden.OtherSeed(shoot)})
	require.NoError(w.T, err)
	harness.Until(w.T, "the broker waits", func() bool { return w.Step(w.ID, "Wait_For_Migration").State == model.StepWaiting })
	return shoot, op
}

func TestAMigrationEndsOnTheTargetAndIsHiddenFromThePlatform(t *testing.T) {
	w := newWorld(t).Start()
	shoot, op := migrating(w)
	target := *w.Garden.Get(shoot).Spec.SeedName
	assert.Equal(t, "provision succeeded", w.Poll(w.ID, op.ID).Description)
	assert.Equal(t, http.StatusOK, w.Put(w.ID, "aws", `{"name":"mine"}`).Status)
	again, err := w.Admin().Migrate(t.Context(), w.ID, adminapi.MigrateRequest{Seed: target})
	require.NoError(t, err)
	assert.Equal(t, op.ID, again.ID)

	w.Garden.ReleaseShoot(shoot)
	assert.Equal(t, model.Succeeded, w.Awaited(op.ID).State)
	live := w.Garden.Get(shoot)
	assert.Equal(t, target, *live.Status.SeedName)
	assert.Equal(t, "Restore Succeeded", string(live.Status.LastOperation.Type)+" "+string(live.Status.LastOperation.State))
	assert.Equal(t, model.StepDone, w.Step(w.ID, "Sync_Kubeconfig").State)
	assert.JSONEq(t, `{"name":"mine"}`, string(w.Get(w.ID).Parameters))
}

func TestAnImpossibleMigrationIsRefusedWithItsCause(t *testing.T) {
	w := newWorld(t).Start()
	runtime := w.Provision(w.ID, "aws", "")
	migrate := func(seed string) (adminapi.Operation, error) {
		return w.Admin().Migrate(t.Context(), w.ID, adminapi.MigrateRequest{Seed: seed})
	}
	assert.Contains(t, refused(migrate("Not A Name"))(t, http.StatusBadRequest, model.RefusedInvalidRequest), "name of a seed")
	for seed, cause := range map[string]string{"nowhere": `"nowhere" not found`, runtime.Shoot.Seed: "already"} {
		assert.Contains(t, refused(migrate(seed))(t, http.StatusUnprocessableEntity, model.RefusedGardenRejected), cause)
	}
	w.GardenProxy.Inject(testenv.Fault{Path: "/binding", Status: http.StatusForbidden, Message: "the seed has no backup"})
	other := w.Garden.OtherSeed(runtime.Shoot.Name)
	message := refused(migrate(other))(t, http.StatusUnprocessableEntity, model.RefusedGardenRejected)
	assert.Contains(t, message, "the migration is refused: the seed has no backup")
	assert.Len(t, w.Runtime(w.ID).Operations, 1)
	assert.Equal(t, runtime.Shoot.Seed, *w.Garden.Get(runtime.Shoot.Name).Spec.SeedName)
}

func TestThePlatformsRequestsAreAcceptedDuringAMigrationAndWaitForIt(t *testing.T) {
	for name, request := range map[string]func(*harness.World) harness.Reply{
		"Delete_Shoot": func(w *harness.World) harness.Reply { return w.Delete(w.ID) },
		"Update_Shoot": func(w *harness.World) harness.Reply { return w.Patch(w.ID, `{"autoScalerMax":9}`) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).Start()
			shoot, op := migrating(w)
			w.Accepted(request(w))
			assert.Equal(t, name, w.WaitsFor(w.ID, model.ReasonWaitingForMigration).Name)
			assert.Nil(t, w.Garden.Get(shoot).DeletionTimestamp)
			w.Garden.ReleaseShoot(shoot)
			w.Ends(w.ID, "succeeded")
			assert.Equal(t, model.Superseded, w.Awaited(op.ID).State)
		})
	}
}

func TestAMigrationThatGardenerGaveUpOnIsResumedByAskingAgain(t *testing.T) {
	w := newWorld(t).Start()
	shoot, op := migrating(w)
	w.Garden.SetStatus(shoot, status{Type: gardener.LastOperationTypeMigrate, State: failed, Description: "the backup is unreadable"})
	op = w.Awaited(op.ID)
	assert.Equal(t, model.ReasonGardenerFailed, op.Reason)
	assert.Contains(t, op.Description, "the backup is unreadable")
	assert.Equal(t, "succeeded", w.Poll(w.ID, "").State)

	w.Garden.ReleaseShoot(shoot)
	op, err := w.Admin().Migrate(t.Context(), w.ID, adminapi.MigrateRequest{Seed: *w.Garden.Get(shoot).Spec.SeedName})
	require.NoError(t, err)
	assert.Equal(t, model.Succeeded, w.Awaited(op.ID).State)
}
