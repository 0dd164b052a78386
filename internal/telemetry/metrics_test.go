package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/telemetry"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestStrangePathsMethodsAndIDsAddNoSeries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Config.PublicURL = "https://broker.example.com"
	w.Start()
	seriesAfter := func(word string) []string {
		for _, method := range []string{http.MethodGet, http.MethodPost, strings.ToUpper(word)} {
			for _, path := range []string{
				"/@", "//@", "/@/../@", "/v2/@", "/v2/catalog?@=@", "/v2/service_instances/@", "/v2/service_instances/@%2F%ff/service_bindings/@",
				"/oauth/@/v2/catalog", "/oauth/@/@", "/dashboard/@", "/dashboard/@/@", "/runtimes/@",
				"/v1/@", "/v1//@", "/v1/runtimes/@", "/v1/runtimes?plan=@", "/v1/operations/@/retry",
			} {
				path = strings.ReplaceAll(path, "@", word)
				send(t, w.NewRequest(method, path, ""))
				send(t, adminRequest(w, method, path))
			}
		}
		w.Put(word, word, "")
		metrics := scrape(t, w)
		assert.NotContains(t, strings.ToLower(metrics), word)
		return regexp.MustCompile(`(?m)^trellis_\S+`).FindAllString(metrics, -1)
	}
	first := seriesAfter("aardvark")
	assert.Contains(t, first, `trellis_requests_total{api="admin",method="GET",route="/v1/runtimes/{instance_id}",status="404"}`)
	assert.Equal(t, first, seriesAfter("zebra"))
}

func TestEachCauseComesOutOfARealFailure(t *testing.T) {
	t.Parallel()
	held := func(w *harness.World) string {
		w.Garden.HoldProject()
		w.Accepted(w.Put(w.ID, "aws", ""))
		w.Reaches(w.ID, "Wait_For_Shoot")
		return w.Garden.ShootOf(w.ID).Name
	}
	givenUp := func(codes ...gardener.ErrorCode) func(*harness.World) {
		return func(w *harness.World) {
			w.Garden.SetStatus(held(w), gardentest.Status{State: gardener.LastOperationStateFailed, Description: "it broke", Codes: codes})
		}
	}
	answered := func(path string, status int) func(*harness.World) {
		return func(w *harness.World) {
			w.GardenProxy.Inject(testenv.Fault{Method: http.MethodPost, Path: path, Status: status})
			w.Accepted(w.Put(w.ID, "aws", ""))
		}
	}
	for _, c := range []struct {
		name, cause string
		provoke     func(*harness.World)
	}{
		{"a code", "ERR_INFRA_QUOTA_EXCEEDED", givenUp(gardener.ErrorInfraQuotaExceeded)},
		{"no code", "gardener", givenUp()},
		{"a code of a later Gardener", "gardener", givenUp("ERR_NEW")},
		{"an invalid Shoot", "refused", answered("/shoots", http.StatusBadRequest)},
		{"no kubeconfig in time", "limit", answered("/adminkubeconfig", http.StatusForbidden)},
		{"a Shoot that vanishes", "shoot_gone", func(w *harness.World) { w.Garden.Delete(held(w)) }},
		{"a Shoot that is being deleted", "shoot_gone", func(w *harness.World) {
			w.Garden.Delete(w.Garden.Patch(held(w), `{"metadata":{"finalizers":["gardener"]}}`).Name)
		}},
		{"a lost label", "other", func(w *harness.World) {
			w.Garden.Patch(w.Provision(w.ID, "aws", "").Shoot.Name, `{"metadata":{"labels":{"`+label.RuntimeID+`":null}}}`)
			w.Accepted(w.Patch(w.ID, `{"autoScalerMax":9}`))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).RetryFast(300*time.Millisecond, "Sync_Kubeconfig").Start()
			c.provoke(w)
			w.Ends(w.ID, "failed")
			kind := w.Runtime(w.ID).Operations[0].Kind
			shows(t, w, fmt.Sprintf(`trellis_operations_total{cause=%q,kind=%q,plan="aws",result="failed"} 1`, c.cause, kind), `trellis_troubled_runtimes 1`)
		})
	}
}

func served(meter *telemetry.Telemetry) string {
	reply := httptest.NewRecorder()
	meter.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func TestAPanicIsAnInternalCause(t *testing.T) {
	t.Parallel()
	meter := telemetry.New()
	meter.OperationEnded(&model.Instance{}, &model.Operation{State: model.Failed, Steps: []model.StepRecord{{Reason: model.ReasonInternalError}}})
	assert.Contains(t, served(meter), `cause="internal"`)
}

func TestTheGaugesFollowTheFleet(t *testing.T) {
	t.Parallel()
	w := newWorld(t).Start()
	assert.NotContains(t, scrape(t, w), "trellis_kubeconfig_soonest")
	expiry := w.Provision("first", "aws", "").Secret.ExpiresAt
	_, err := w.Admin().Pause(t.Context(), adminapi.PauseRequest{})
	require.NoError(t, err)
	w.Accepted(w.Put("second", "gcp", ""))
	shows(t, w, `trellis_database_up 1`, `trellis_garden_up 1`, `trellis_paused 1`,
		`trellis_runtimes{plan="aws",state="ready"} 1`, `trellis_runtimes{plan="gcp",state="provisioning"} 1`,
		fmt.Sprint("trellis_kubeconfig_soonest_expiry_timestamp_seconds ", float64(expiry.Unix())),
		`trellis_operation_duration_seconds_count{kind="provision",plan="aws"} 1`,
		`trellis_step_duration_seconds_count{state="done",step="Create_Shoot"} 1`)
	assert.Regexp(t, `(?m)^trellis_queue_length [12]$`, scrape(t, w), "the first runtime's background tasks may wait too")
	w.GardenProxy.Down()
	shows(t, w, `trellis_garden_up 0`)
}

func TestAPoolThatNoPlanOnSaleDrawsOnIsNotExhausted(t *testing.T) {
	t.Parallel()
	retired := harness.CatalogWith("{credentialsBinding: gcp}", "{dedicatedPool: gcp}\n        retired: true")
	w := newWorld(t).UseCatalog(retired).Start()
	shows(t, w, `trellis_pool_dirty_accounts{pool="gcp/dedicated"} 0`)
	assert.NotContains(t, w.Metrics(), "trellis_pool_available_accounts")
}

func TestThePoolsGaugesFollowAnAccountFromTenantToTenant(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Garden.AddAccount("only", "hyperscalerType=aws")
	w.UseCatalog(harness.PooledCatalog("dedicatedPool: aws")).Start()
	stands := func(available, dirty, waiting int) {
		t.Helper()
		const pool = `{pool="aws/dedicated"} `
		shows(t, w, fmt.Sprint("trellis_pool_available_accounts", pool, available),
			fmt.Sprint("trellis_pool_dirty_accounts", pool, dirty), fmt.Sprint("trellis_pool_waiting_runtimes", pool, waiting))
	}
	stands(1, 0, 0)
	w.Provision("first", "aws", "")
	w.Accepted(w.PutFor("another", "second", "aws"))
	stands(0, 0, 1)
	w.Deprovision("first")
	stands(0, 1, 1)
	_, err := w.Admin().CleanAccount(t.Context(), "only")
	require.NoError(t, err)
	stands(0, 0, 0)
}

func TestARefusedHibernationCountsAsASkippedStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t).UseCatalog(harness.TrialCatalog("1s", "1d")).RetryFast(time.Millisecond, "Sync_Hibernation").Start()
	w.GardenProxy.Inject(testenv.Fault{Method: http.MethodPatch, Path: "/shoots", Status: http.StatusForbidden})
	w.Accepted(w.Put("mine", "trial", ""))
	shows(t, w, `trellis_skipped_steps{step="Sync_Hibernation"} 1`)
}

// upUntil is a cluster that is up, with credentials that expire at that time.
type upUntil time.Time

func (upUntil) Outage() error                  { return nil }
func (u upUntil) CredentialsExpiry() time.Time { return time.Time(u) }

func TestWithoutTheDatabaseTheFleetIsAbsentAndNotZero(t *testing.T) {
	t.Parallel()
	meter := telemetry.New()
	meter.Watch(telemetry.Fleet{
		Stats:  func(context.Context) (model.FleetStats, error) { return model.FleetStats{}, errors.New("it is down") },
		Garden: upUntil(time.Unix(1000, 0)), Management: upUntil{},
	})
	assert.Equal(t, []string{
		`trellis_credentials_expiry_timestamp_seconds{server="garden"} 1000`,
		`trellis_credentials_expiry_timestamp_seconds{server="management"} +Inf`,
		"trellis_database_up 0", "trellis_garden_up 1", "trellis_management_cluster_up 1",
	}, regexp.MustCompile(`(?m)^trellis_.*`).FindAllString(served(meter), -1))
}
