package scenario

import (
	"net/http"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestErrorsAndRateLimitsThatGardenerRetriesNeverFail(t *testing.T) {
	w := newWorld(t).RetryFast(time.Hour, "Wait_For_Shoot").Start()
	shoot := held(w)
	w.Garden.SetStatus(shoot, status{State: erred, Progress: 20, Description: "no capacity just now"})
	w.WaitsFor(w.ID, model.ReasonGardenerRetrying)
	w.Says(w.ID, "trying again: no capacity just now")
	w.Garden.SetStatus(shoot, status{State: failed, Description: "slow down", Codes: codes(gardener.ErrorInfraRateLimitsExceeded)})
	w.WaitsFor(w.ID, rateLimited)
	w.Says(w.ID, "rate-limiting")
	attempts := w.Step(w.ID, "Wait_For_Shoot").Attempts
	harness.Until(t, "the step has looked at that", func() bool { return w.Step(w.ID, "Wait_For_Shoot").Attempts > attempts+1 })
	w.WaitsFor(w.ID, rateLimited)
	assert.Zero(t, w.GardenProxy.Count(http.MethodPatch, shoot), "retrying sooner would make it worse")
	build(w, shoot)
	w.Ends(w.ID, "succeeded")
}

func TestAnUnauthorizedFailureIsReportedWithItsReason(t *testing.T) {
	w := newWorld(t).Start()
	w.Garden.SetStatus(held(w), status{State: failed, Description: "not allowed to create a VPC", Codes: codes(gardener.ErrorInfraUnauthorized)})
	description := w.Fails(w.ID, unauthorized).Description
	assert.Contains(t, description, "not allowed to create a VPC [ERR_INFRA_UNAUTHORIZED]")
	assert.Contains(t, description, "the operator's problem")
	w.Refused(w.Get(w.ID), http.StatusNotFound, model.RefusedInstanceNotProvisioned)
}

func TestAWriteThatGardenerRejectsAsInvalidFailsAtOnce(t *testing.T) {
	for name, c := range map[string]struct{ old, new, want string }{
		"invalid":                {"volumeType: gp3", "volumeType: gp9", "volume"},
		"unregistered extension": {"shoot-dns-service", "no-such-extension", "no-such-extension"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).UseCatalog(edited(catalog.Builtin, c.old, c.new)).Start()
			w.Accepted(w.Put(w.ID, "aws", ""))
			assert.Contains(t, w.Fails(w.ID, model.ReasonGardenRefused).Description, c.want)
			assert.Equal(t, 1, w.GardenProxy.Count(http.MethodPost, "/shoots"))

			w.Config.Catalog = ""
			w.Start().Provision(w.ID, "aws", "") // the same request succeeds with the corrected catalog
		})
	}
}

func TestTransientGardenErrorsAreRetriedAndAPersistentOneTimesOut(t *testing.T) {
	w := newWorld(t).RetryFast(time.Minute, "Create_Shoot").Start()
	for _, code := range []int{http.StatusConflict, http.StatusForbidden} {
		w.GardenProxy.Inject(testenv.Fault{Method: http.MethodPost, Path: "/shoots", Times: 1, Status: code, Message: "not now"})
	}
	w.Provision(w.ID, "aws", "")

	w.GardenProxy.Inject(testenv.Fault{Method: http.MethodPost, Path: "/shoots", Status: http.StatusForbidden, Message: "the project is locked"})
	w.Accepted(w.Put(w.ID+"-2", "aws", ""))
	w.WaitsFor(w.ID+"-2", model.ReasonGardenError)
	w.Says(w.ID+"-2", "the project is locked")
	w.RetryFast(time.Second, "Create_Shoot").Start()
	assert.Contains(t, w.Fails(w.ID+"-2", model.ReasonTimeout).Description, "gave up after 1s: the project is locked")
}

func TestAShootRemovedWhileWeWaitFailsTheProvisioning(t *testing.T) {
	w := newWorld(t).Start()
	w.Garden.Delete(held(w))
	w.Ends(w.ID, "failed")
	reason := w.Runtime(w.ID).Operations[0].Reason
	assert.Contains(t, []model.Reason{model.ReasonShootNotFound, model.ReasonShootDeleting}, reason)
}

func TestAShootThatLosesItsLabelWhileWeWaitIsNoticed(t *testing.T) {
	w := newWorld(t).Start()
	w.Garden.Patch(held(w), `{"metadata":{"labels":{"`+label.RuntimeID+`":null}}}`)
	w.Fails(w.ID, model.ReasonShootUnlabelled)
}
