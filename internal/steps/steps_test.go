package steps

import (
	"errors"
	"net/http"
	"strconv"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/clients/workload"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

func TestTheResultOfARefusedCreation(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusUnprocessableEntity: "fail GardenRefused",
		http.StatusBadRequest:          "fail GardenRefused",
		http.StatusForbidden:           "retry GardenError",
		http.StatusConflict:            "retry GardenError",
		http.StatusServiceUnavailable:  "retry GardenUnreachable",
	} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			r := newRig(t)
			r.proxy.Inject(testenv.Fault{Method: http.MethodPost, Path: "/shoots", Status: status})
			assert.Equal(t, want, describe(r.run(createShoot{r.deps})))
			assert.Empty(t, r.instance.Status.Details.ShootUID)
		})
	}
}

func TestCreateShootCanRunTwice(t *testing.T) {
	r := newRig(t)
	before := *r.instance
	require.True(t, r.run(createShoot{r.deps}).IsDone())
	uid := r.instance.Status.Details.ShootUID

	r.instance = &before // as if the first run's result had been lost
	require.True(t, r.run(createShoot{r.deps}).IsDone())
	assert.Equal(t, uid, r.instance.Status.Details.ShootUID)
	assert.Equal(t, before.ShootName, r.instance.ShootName)
}

func TestWhatWaitForShootMakesOfGardenersStatus(t *testing.T) {
	quota := []gardener.ErrorCode{gardener.ErrorInfraQuotaExceeded}
	for want, status := range map[string]gardentest.Status{
		"wait WaitingForGardener":       {State: gardener.LastOperationStateProcessing},
		"wait GardenerRetrying":         {State: gardener.LastOperationStateError},
		"wait ERR_INFRA_QUOTA_EXCEEDED": {State: gardener.LastOperationStateError, Codes: quota},
		"fail GardenerFailed":           {State: gardener.LastOperationStateFailed},
		"fail ERR_INFRA_QUOTA_EXCEEDED": {State: gardener.LastOperationStateFailed, Codes: quota},
		"done ":                         {State: gardener.LastOperationStateSucceeded},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.garden.HoldProject()
			require.True(t, r.run(createShoot{r.deps}).IsDone())
			r.garden.SetStatus(r.instance.ShootName, status)
			assert.Equal(t, want, describe(r.run(waitForShoot{r.deps})))
		})
	}
}

func TestAStepWritesNothingUnlessItsIntentIsStored(t *testing.T) {
	for name, prepare := range map[string]func(*rig) engine.Step{
		"Update_Shoot": func(r *rig) engine.Step {
			r.begin(model.Update, model.FieldHibernated)
			return updateShoot{r.deps}
		},
		"Sync_Administrators": func(r *rig) engine.Step {
			r.instance.Spec.Administrators = []string{"someone"}
			r.deps.Clusters = workload.New(r.deps.Garden) // so that it must ask the garden for a kubeconfig
			return syncAdministrators{r.deps}
		},
		"Sync_Hibernation": func(r *rig) engine.Step {
			r.instance.Suspended = true
			return syncHibernation{r.deps}
		},
		"Apply_Kyma": func(r *rig) engine.Step {
			r.instance.Status.Details.Kyma = false
			return applyKyma{r.deps}
		},
		"Delete_Kyma": func(r *rig) engine.Step {
			r.begin(model.Deprovision)
			return deleteKyma{r.deps}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).provision()
			step, writes := prepare(r), r.writes()
			r.onIntent = func() error { return errors.New("the database is down") }
			assert.Equal(t, "retry DatabaseError", describe(r.run(step)))
			assert.Equal(t, writes, r.writes())

			r.onIntent = func() error { return nil }
			assert.Equal(t, "done ", describe(r.run(step)))
			assert.Greater(t, r.writes(), writes)
		})
	}
}

func TestWhatAFailedDeleteCallSaysAboutTheCluster(t *testing.T) {
	for name, c := range map[string]struct {
		fault  testenv.Fault
		intent error
		usable bool
	}{
		"the confirmation meets an outage": {fault: testenv.Fault{Method: http.MethodPatch, Status: http.StatusServiceUnavailable}, usable: true},
		"the operation has been cancelled": {intent: engine.ErrOperationEnded, usable: true},
		"the deletion is refused":          {fault: testenv.Fault{Method: http.MethodDelete, Status: http.StatusForbidden}, usable: true},
		"the deletion meets an outage":     {fault: testenv.Fault{Method: http.MethodDelete, Status: http.StatusServiceUnavailable}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).provision()
			r.begin(model.Deprovision)
			r.proxy.Inject(c.fault)
			r.onIntent = func() error { return c.intent }
			assert.Equal(t, engine.OutcomeRetry, r.run(deleteShoot{r.deps}).Outcome())
			assert.Equal(t, c.usable, r.instance.Usable())
			assert.Nil(t, r.garden.Get(r.instance.ShootName).DeletionTimestamp)

			r.instance.Cancel(r.op, "cancelled", time.Now())
			r.op = nil
			assert.True(t, r.run(observeShoot{r.deps}).IsDone())
			assert.Equal(t, model.PhaseReady, r.instance.Status.Phase)
		})
	}
}

func TestNoStepTakesAMissingShootForItsWorkBeingDone(t *testing.T) {
	r := newRig(t).provision()
	r.instance.IntendHoldHibernation() // and the hold has ended since
	r.deps.Clusters = workload.New(r.deps.Garden)
	name := r.instance.ShootName
	r.proxy.Inject(testenv.Fault{Method: http.MethodGet, Path: name, Status: http.StatusNotFound, Object: name})

	assert.Equal(t, "retry ShootNotFound", describe(r.run(syncHibernation{r.deps})))
	assert.True(t, r.instance.Status.Details.HoldHibernation)

	task := engine.NewTask(*r.instance, nil, time.Now(), nil)
	revoked, result := revokeBindings{r.deps}.revokeEnded(t.Context(), task, []*model.Binding{{ID: "ended", Name: "ended"}})
	assert.Equal(t, "retry ShootNotFound", describe(result))
	assert.Empty(t, revoked)
}

func TestNoKubeconfigIsIssuedForASecretThatOnlyLooksDamaged(t *testing.T) {
	r := newRig(t).provision()
	writes := r.writes()
	assert.True(t, r.run(syncKubeconfig{r.deps}).IsDone())
	assert.Equal(t, writes, r.writes())

	require.NoError(t, r.deps.Management.DeleteSecret(t.Context(), r.instance.RuntimeID))
	assert.True(t, r.run(syncKubeconfig{r.deps}).IsDone())
	assert.True(t, r.deps.Management.HasSecret(t.Context(), r.instance))
}
