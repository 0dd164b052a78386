package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// becomes waits until the world's instance is in a phase, and returns its runtime.
func becomes(w *harness.World, phase model.Phase) (runtime adminapi.RuntimeStatus) {
	w.T.Helper()
	harness.Until(w.T, "the runtime is "+string(phase), func() bool {
		runtime = w.Runtime(w.ID)
		return runtime.State == phase
	})
	return runtime
}

// conditionIs waits until a condition of the world's instance has a status and a reason.
func conditionIs(w *harness.World, conditionType model.ConditionType, status model.ConditionStatus, reason model.Reason) {
	w.T.Helper()
	harness.Until(w.T, fmt.Sprint(conditionType, " is ", status, " with the reason ", reason), func() bool {
		return slices.ContainsFunc(w.Runtime(w.ID).Conditions, func(c model.Condition) bool {
			return c.Type == conditionType && c.Status == status && c.Reason == reason
		})
	})
}

// denyShoot has the garden answer that a Shoot does not exist, while its watch still has it.
func denyShoot(w *harness.World, name string) (lift func()) {
	return w.GardenProxy.Inject(testenv.Fault{Method: http.MethodGet, Path: name, Status: http.StatusNotFound, Object: name})
}

func TestARuntimeRecoversFromAWrong404(t *testing.T) {
	w := newWorld(t).Start()
	runtime := w.Provision(w.ID, "aws", `{"deletionProtection":true}`)
	lift := denyShoot(w, runtime.Shoot.Name)
	update := w.Accepted(w.Patch(w.ID, `{"autoScalerMax":9}`))
	assert.False(t, *w.Fails(w.ID, model.ReasonShootNotFound).InstanceUsable)
	lastError := becomes(w, model.PhaseFailed).LastError
	assert.Equal(t, model.NewLastError(model.ReasonShootNotFound, "Update_Shoot", lastError.Message), lastError)

	lift()
	becomes(w, model.PhaseReady)
	conditionIs(w, model.ConditionShootPresent, model.ConditionTrue, model.ReasonShootFound)
	assert.True(t, *w.Poll(w.ID, update).InstanceUsable)
	w.Refused(w.Delete(w.ID), http.StatusUnprocessableEntity, model.RefusedDeletionProtected) // it is protected again
	require.NoError(t, w.Garden.Secrets.Delete(t.Context(), runtime.Secret.Name, metav1.DeleteOptions{}))
	harness.Until(t, "its Secret is maintained again", func() bool { return w.Garden.SecretOf(runtime.RuntimeID) != nil })

	must(w.Admin().Retry(t.Context(), update))(t)
	w.Ends(w.ID, "succeeded")
	conditionIs(w, model.ConditionUpToDate, model.ConditionTrue, model.ReasonUpToDate)
}

func TestAWrong404LosesNoPendingRetry(t *testing.T) {
	w := newWorld(t).Start()
	runtime := w.Provision(w.ID, "aws", `{"administrators":["former"]}`)
	cluster := enter(t, w, runtime)
	w.Update(w.ID, `{"hibernated":true}`)
	w.Update(w.ID, `{"administrators":["successor"]}`)

	lift := denyShoot(w, runtime.Shoot.Name)
	w.Accepted(w.Patch(w.ID, `{"autoScalerMax":9}`))
	w.Fails(w.ID, model.ReasonShootNotFound)
	lift()
	becomes(w, model.PhaseReady)
	w.Garden.Patch(runtime.Shoot.Name, `{"spec":{"hibernation":{"enabled":false}}}`)
	harness.Until(t, "the skipped step has run", func() bool { return len(w.Runtime(w.ID).SkippedSteps) == 0 })
	assert.Equal(t, []string{"successor"}, cluster.administrators())
}

func TestADeletionThatNeverReachedTheShootCanBeCancelled(t *testing.T) {
	for _, method := range []string{http.MethodPatch, http.MethodDelete} {
		t.Run("503 for "+method, func(t *testing.T) {
			w := newWorld(t).Start()
			name := w.Provision(w.ID, "aws", "").Shoot.Name
			w.GardenProxy.Inject(testenv.Fault{Method: method, Path: name, Status: http.StatusServiceUnavailable})
			deletion := w.Accepted(w.Delete(w.ID))
			harness.Until(t, "the call has failed", func() bool { return w.Step(w.ID, "Delete_Shoot").State == model.StepBlocked })
			must(w.Admin().Cancel(t.Context(), deletion, adminapi.ReasonRequest{}))(t)

			assert.Equal(t, model.ReasonCancelled, becomes(w, model.PhaseReady).LastError.Reason)
			assert.True(t, *w.Poll(w.ID, deletion).InstanceUsable)
			assert.Nil(t, w.Garden.Get(name).DeletionTimestamp)
		})
	}
}

func TestAShootThatSomeoneDeletesNeedsAttention(t *testing.T) {
	w := newWorld(t).Start()
	name := w.Provision(w.ID, "aws", "").Shoot.Name
	w.Garden.HoldShoot(name)
	w.Garden.Delete(name)
	conditionIs(w, model.ConditionShootDeleting, model.ConditionTrue, model.ReasonShootDeleting)
	becomes(w, model.PhaseFailed)

	w.Garden.ReleaseShoot(name)
	conditionIs(w, model.ConditionShootPresent, model.ConditionFalse, model.ReasonShootNotFound)
	harness.Until(t, "the metrics show it", func() bool {
		metrics := w.Metrics()
		return strings.Contains(metrics, "trellis_troubled_runtimes 1") && strings.Contains(metrics, `trellis_runtimes{plan="aws",state="failed"} 1`)
	})
	attention := must(w.Admin().Fleet(t.Context()))(t).Attention
	require.Len(t, attention, 1)
	assert.Equal(t, w.ID, attention[0].Runtime.InstanceID)
	w.Deprovision(w.ID)
	assert.Empty(t, w.Runtime(w.ID).Trouble)
}

func TestAShootThatReplacesADeletedOneIsProtectedUntilAnOperatorAcceptsIt(t *testing.T) {
	w := newWorld(t).Start()
	runtime := w.Provision(w.ID, "aws", `{"deletionProtection":true}`)
	old := w.Garden.Get(runtime.Shoot.Name)
	w.Garden.Delete(old.Name)
	conditionIs(w, model.ConditionShootPresent, model.ConditionFalse, model.ReasonShootNotFound)

	restored := &gardener.Shoot{ObjectMeta: metav1.ObjectMeta{Name: old.Name, Labels: old.Labels}, Spec: old.Spec}
	restored.Spec.SeedName, restored.Spec.DNS = nil, nil
	w.Garden.Create(restored)
	conditionIs(w, model.ConditionShootPresent, model.ConditionFalse, model.ReasonShootReplaced)
	w.Refused(w.Delete(w.ID), http.StatusUnprocessableEntity, model.RefusedDeletionProtected)

	w.Garden.WaitUntilSucceeded(old.Name)
	repair := must(w.Admin().Repair(t.Context(), w.ID))(t)
	assert.Equal(t, drift.ReplacedShoot, repair.Findings[0].Kind)
	assert.Equal(t, model.Succeeded, w.Awaited(repair.Operation.ID).State)
	assert.Equal(t, model.PhaseReady, w.Runtime(w.ID).State)
}

func TestAShootThatIsDeletedWhileNoBrokerRunsIsNoticedAtTheNextStart(t *testing.T) {
	w := newWorld(t).Start()
	name := w.Provision(w.ID, "aws", "").Shoot.Name
	w.Stop()
	w.Garden.Delete(name)
	w.Garden.WaitUntilGone(name)
	becomes(w.Start(), model.PhaseFailed)
}

func TestAShootsLabelAndHealthAreFollowedBothWays(t *testing.T) {
	w := newWorld(t).Start()
	runtime := w.Provision(w.ID, "aws", "")
	name := runtime.Shoot.Name
	conditionIs(w, model.ConditionHealthy, model.ConditionTrue, model.ReasonHealthy)
	w.Garden.HoldShoot(name)
	w.Garden.SetStatus(name, status{Type: gardener.LastOperationTypeReconcile, State: erred, Codes: codes(gardener.ErrorInfraQuotaExceeded)})
	conditionIs(w, model.ConditionHealthy, model.ConditionFalse, "ERR_INFRA_QUOTA_EXCEEDED")
	w.Garden.SetStatus(name, status{Type: gardener.LastOperationTypeReconcile, State: succeeded})
	conditionIs(w, model.ConditionHealthy, model.ConditionTrue, model.ReasonHealthy)

	w.Garden.Patch(name, `{"metadata":{"labels":{"`+label.RuntimeID+`":null}}}`)
	conditionIs(w, model.ConditionShootPresent, model.ConditionUnknown, model.ReasonShootUnlabelled)
	assert.NotEmpty(t, becomes(w, model.PhaseReady).Trouble)
	w.Garden.Patch(name, `{"metadata":{"labels":{"`+label.RuntimeID+`":"`+runtime.RuntimeID+`"}}}`)
	conditionIs(w, model.ConditionShootPresent, model.ConditionTrue, model.ReasonShootFound)
	assert.Empty(t, w.Runtime(w.ID).Trouble)
}

// cancelAfterLostResult has the database refuse a step's success, which leaves the rows as a kill just
// after the step's call would. It then sends a request, and cancels its operation at that step.
func cancelAfterLostResult(t *testing.T, w *harness.World, step string, request func() harness.Reply) {
	done := `'%"name":"` + step + `","state":"done"%'`
	refuse := "ALTER TABLE operations ADD CONSTRAINT lost CHECK (steps::text NOT LIKE " + done + ") NOT VALID"
	allow := "ALTER TABLE operations DROP CONSTRAINT lost"
	if strings.HasPrefix(w.Config.DatabaseURL, "sqlite:") {
		refuse = "CREATE TRIGGER lost BEFORE UPDATE ON operations WHEN new.steps LIKE " + done + " BEGIN SELECT RAISE(ABORT, 'lost'); END"
		allow = "DROP TRIGGER lost"
	}
	db := harness.OpenDatabase(t, w.Config.DatabaseURL)
	must(db.ExecContext(t.Context(), refuse))(t)
	id := w.Accepted(request())
	harness.Until(t, "the result of "+step+" is lost", func() bool { return w.Step(w.ID, step).Reason == model.ReasonDatabaseError })
	must(w.Admin().Cancel(t.Context(), id, adminapi.ReasonRequest{}))(t)
	must(db.ExecContext(t.Context(), allow))(t)
}

func TestAGrantWhoseStepWasKilledIsRemovedLater(t *testing.T) {
	w := newWorld(t).Start()
	cluster := enter(t, w, w.Provision(w.ID, "aws", `{"administrators":[]}`))
	cancelAfterLostResult(t, w, "Sync_Administrators", func() harness.Reply { return w.Patch(w.ID, `{"administrators":["someone"]}`) })
	require.Equal(t, []string{"someone"}, cluster.administrators())
	w.Update(w.ID, `{"administrators":[]}`)
	assert.Empty(t, cluster.administrators())
}

func TestAKymaResourceWhoseDeletionWasKilledIsRestored(t *testing.T) {
	w := newWorld(t).UseCatalog(edited(catalog.Builtin, "provider: aws", "provider: aws\n        kyma: {channel: regular}")).Start()
	runtime := w.Provision(w.ID, "aws", "")
	cancelAfterLostResult(t, w, "Delete_Kyma", func() harness.Reply { return w.Delete(w.ID) })
	harness.Until(t, "the resource is back", func() bool { return kymaOf(w, runtime.RuntimeID) != nil })
}

func TestAFieldWhoseUpdateWasKilledIsKnownToBeDirty(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID, "aws", "")
	cancelAfterLostResult(t, w, "Update_Shoot", func() harness.Reply { return w.Patch(w.ID, `{"autoScalerMax":9}`) })
	conditionIs(w, model.ConditionUpToDate, model.ConditionFalse, model.ReasonUpdateIncomplete)
}

func TestAReplicaKeepsTheSpecFieldsOfANewerRelease(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID, "aws", `{"additionalWorkerNodePools":[{"name":"extra"}]}`)
	w.Stop()
	db := harness.OpenDatabase(t, w.Config.DatabaseURL)
	newer := edited(harness.Column(t, db, "SELECT spec FROM instances")[0], `"name":"extra",`, `"name":"extra","sandbox":true,`)
	must(db.ExecContext(t.Context(), "UPDATE instances SET spec = $1", `{"patches":["kept"],`+newer[1:]))(t)

	w.Start()
	w.Update(w.ID, `{"deletionProtection":true}`)
	w.Update(w.ID, `{"additionalWorkerNodePools":[{"name":"first"},{"name":"extra","autoScalerMax":7}]}`)
	for _, query := range []string{"SELECT spec FROM instances", "SELECT desired -> 'spec' FROM operations WHERE kind = 'update'"} {
		for _, stored := range harness.Column(t, db, query) {
			var spec struct {
				Patches []string
				Pools   []struct{ Sandbox bool }
			}
			require.NoError(t, json.Unmarshal([]byte(stored), &spec))
			assert.Equal(t, []string{"kept"}, spec.Patches)
			for i, pool := range spec.Pools {
				assert.Equal(t, i == len(spec.Pools)-1, pool.Sandbox)
			}
		}
	}
}

func TestAReplicaThatFinishesANewerReleasesUpdateKeepsItsSpecFields(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID, "aws", "")
	w.Config.Workers = 0
	w.Start().Accepted(w.Patch(w.ID, `{"autoScalerMax":9}`))
	w.Stop()
	db := harness.OpenDatabase(t, w.Config.DatabaseURL)
	desired := harness.Column(t, db, "SELECT desired FROM operations WHERE kind = 'update'")[0]
	newer := edited(desired, `"spec":{`, `"spec":{"patches":["kept"],`)
	must(db.ExecContext(t.Context(), "UPDATE operations SET desired = $1 WHERE kind = 'update'", newer))(t)

	w.Config.Workers = 1
	w.Start().Ends(w.ID, "succeeded")
	assert.Contains(t, harness.Column(t, db, "SELECT spec FROM instances")[0], `"patches":["kept"]`)
}
