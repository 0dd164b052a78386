package adminapi_test

import (
	"net/http"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestAHealthyRuntimeHasConditionsAndNoLastError(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	a.Start().Provision("fine", "aws", "")
	for _, call := range []string{"GET /v1/runtimes", "GET /v1/runtimes/fine"} {
		reply := a.do(200, call, "")
		assert.Regexp(t,
			`\{"type":"ShootPresent","status":"True","reason":"ShootFound","message":"[^"]+","since":"20[^"]+"\}`,
			reply, call)
		assert.NotContains(t, reply, "last_error", call)
	}
	assert.NotContains(t, a.do(200, "GET /v1/operations", ""), `"reason"`)
}

func TestAWaitAndAFailureCarryTheirReasons(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	a.Start().Garden.HoldProject()
	a.Accepted(a.Put("broken", "aws", ""))
	a.Reaches("broken", "Wait_For_Shoot")
	harness.Until(t, "the operation says why it waits", func() bool {
		return a.Runtime("broken").Operations[0].Reason == model.ReasonWaitingForGardener
	})

	const reason = model.Reason(gardener.ErrorInfraResourcesDepleted)
	a.Garden.SetStatus(a.Garden.ShootOf("broken").Name, gardentest.Status{
		State:       gardener.LastOperationStateFailed,
		Description: "no machines left",
		Codes:       []gardener.ErrorCode{gardener.ErrorInfraResourcesDepleted},
	})
	a.Ends("broken", "failed")
	a.shows("GET /v1/runtimes", "",
		`"last_error":{"reason":"ERR_INFRA_RESOURCES_DEPLETED","step":"Wait_For_Shoot","owner":"cloud","message":"`)
	runtime := a.Runtime("broken")
	require.NotNil(t, runtime.LastError)
	assert.Contains(t, runtime.LastError.Message, "no machines left")
	assert.Equal(t, reason, runtime.Operations[0].Reason)
	assert.Equal(t, reason, a.Step("broken", "Wait_For_Shoot").Reason)
}

func TestASkippedStepCarriesItsReason(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	runtime := a.RetryFast(100*time.Millisecond, "Delete_Kubeconfig").Start().Provision("gone", "aws", "")
	a.ManagementProxy.Inject(testenv.Fault{
		Method: http.MethodDelete, Path: runtime.Secret.Name, Status: http.StatusInternalServerError,
	})
	a.Deprovision("gone")
	listed, err := a.Admin().AllRuntimes(t.Context(), adminapi.RuntimesParams{Deleted: true})
	require.NoError(t, err)
	require.Len(t, listed, 1)
	assert.NotEmpty(t, listed[0].Conditions, "a deleted runtime has conditions too")
	require.Len(t, listed[0].SkippedSteps, 1)
	assert.Contains(t, []model.Reason{model.ReasonTimeout, model.ReasonManagementError}, listed[0].SkippedSteps[0].Reason)
}
