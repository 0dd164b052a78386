package adminapi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

const onOld = `{"kubernetesVersion":"1.34","machineImageVersion":"1877.6"}`

// comesToShow repeats a call until its reply has a text.
func (a *api) comesToShow(call, text string) {
	a.T.Helper()
	harness.Until(a.T, call+" shows "+text, func() bool { return strings.Contains(a.do(200, call, ""), text) })
}

// rollOut creates a rollout, and returns its id.
func (a *api) rollOut(plan string) string {
	a.T.Helper()
	var created adminapi.RolloutStatus
	require.NoError(a.T, json.Unmarshal([]byte(a.do(201, "POST /v1/rollouts", plan)), &created))
	return created.ID
}

func tourLimits(a *api) {
	a.shows("GET /v1/limits", "", `"limits":[]`)
	name := a.Provision("moving", "trial", "").Shoot.Name
	a.Garden.HoldShoot(name)
	upgrade := "/v1/operations/" + a.Accepted(a.PatchWith("moving", fmt.Sprintf(`"plan_id":%q`, harness.PlanID("aws"))))
	a.do(409, "POST /v1/runtimes/moving/extend", `{"by":"1d"}`)
	a.do(200, "POST "+upgrade+"/cancel", "")
	a.Garden.ReleaseShoot(name)

	a.shows("PUT /v1/tenants/org/quotas/aws", `{"quota":0,"reason":"unpaid"}`, `"quota":0`, `"plan":"aws"`, "unpaid")
	a.do(400, "POST "+upgrade+"/retry", "")
	a.shows("PUT /v1/plans/gcp/block", "", `{"plan":"gcp"`)
	a.shows("PUT /v1/tenants/a%2Fb/block", `{"reason":"abuse"}`, `{"tenant":"a/b","platform":"default","reason":"abuse"`)
	a.shows("GET /v1/tenants/org", "", `"quota":0,"overridden":true`, `"used":1,"quota":1`, `"blocked":true`)
	for _, limit := range []string{"tenants/org/quotas/aws", "plans/" + harness.PlanID("gcp") + "/block", "tenants/a%2Fb/block"} {
		a.do(200, "DELETE /v1/"+limit, "")
		a.do(404, "DELETE /v1/"+limit, "")
	}
	a.shows("GET /v1/events", "", `"set-limit"`, `"remove-limit"`)

	a.Awaited(a.Accepted(a.PatchWith("moving", `"context":{"organization_guid":"-","tenant":"them","namespace":"shop"}`)))
	a.Awaited(a.Accepted(a.SetActive("moving", false)))
	a.shows("GET /v1/runtimes/moving", "", `"hold":"suspended"`, `"suspended":true`, `"tenant_id":"them"`)
	a.Awaited(a.Accepted(a.SetActive("moving", true)))
	a.shows("GET /v1/events?runtime=moving", "", `"move"`, `"suspend"`, `"reactivate"`)
	a.Deprovision("moving")
}

func tourPlatforms(a *api) {
	a.UsePlatforms("cf, plans: [aws], platformRegions: [eu]").Start().As("cf").Provision("theirs", "aws", "")
	a.shows("GET /v1/platforms", "",
		`{"name":"cf","configured":true,"authentication":["basic"],"plans":["aws"],"platform_regions":["eu"],"runtimes":1`)
	a.shows("GET /v1/runtimes?platform=cf", "", `"instance_id":"theirs"`)
	a.do(400, "POST /v1/runtimes/theirs/move", `{"to":"nowhere"}`)
	a.shows("POST /v1/runtimes/theirs/move", `{"to":"cf"}`, `"platform":"cf"`)

	a.Config.Platforms = ""
	a.Start()
	a.shows("GET /v1/platforms", "", `{"name":"cf","configured":false`)
	a.shows("GET /v1/doctor", "", "these have runtimes, but no credentials: cf")
	a.shows("POST /v1/platforms/cf/move", `{"to":"default"}`, `"runtimes":1`)
	a.shows("GET /v1/events", "", `"change-platform"`)
	a.Deprovision("theirs")
}

func tourRollouts(a *api) {
	const plan = `{"selector":{"plan":"aws","state":"ready"},"kubernetes_version":"1.35","image_version":"1877.8",
		"canaries":1,"wave_size":5,"parallel":2,"failure_budget":1,"in_maintenance_window":false}`
	a.shows("GET /v1/rollouts", "", `"rollouts":[]`)
	a.shows("POST /v1/rollouts/preview", `{"selector":{"tenant":"nobody"},"kubernetes_version":"1.35"}`, `"targets":[]`, `"excluded":[]`, `"wave_size":50`)
	a.do(422, "POST /v1/rollouts", plan)
	canary := a.Provision("canary", "aws", onOld).Shoot.Name
	second := a.Provision("second", "aws", onOld).Shoot.Name
	a.shows("POST /v1/rollouts/preview", plan, `"to_kubernetes"`, `"to_image"`, `"wave":1`, `"excluded":[{`)

	a.Garden.HoldShoot(canary)
	a.Garden.HoldShoot(second)
	id := a.rollOut(plan)
	rollout := "/v1/rollouts/" + id
	upgrading := func(instance string) {
		harness.Until(a.T, instance+" is being upgraded", func() bool { return a.Step(instance, "Wait_For_Shoot_Upgrade").State == model.StepWaiting })
	}
	upgrading("canary")
	a.shows("POST "+rollout+"/pause", `{"reason":"lunch"}`, `"state":"paused"`, "lunch", `"operation_id"`)
	a.do(422, "POST "+rollout+"/pause", "")
	a.do(422, "POST "+rollout+"/retry", "")
	a.shows("POST "+rollout+"/resume", "", `"id":"`+id+`","state":"running"`)
	a.do(422, "POST "+rollout+"/resume", "")

	a.Garden.SetStatus(canary, gardentest.Status{State: gardener.LastOperationStateFailed, Description: "a node will not drain"})
	a.Garden.ReleaseShoot(canary)
	a.RolloutIs(id, model.RolloutHalted)
	a.shows("GET "+rollout, "", `"failed":1`, `"detail"`, "will not drain")
	a.comesToShow("GET /v1/fleet", `"rollouts":{"halted":1}`)
	a.do(409, "POST "+rollout+"/resume", `{"if_paused":true}`)
	a.do(400, "POST "+rollout+"/resume", `{"if_paused":"yes"}`)
	a.shows("POST "+rollout+"/retry", "", `"failed":0`)
	upgrading("second")
	a.shows("POST "+rollout+"/cancel", `{"reason":"next week"}`, `"state":"cancelled"`)
	a.do(422, "POST "+rollout+"/cancel", "")
	a.Garden.ReleaseShoot(second)
	a.comesToShow("GET /v1/rollouts?limit=1", `"finished_at"`)
	a.shows("GET /v1/events", "", `"action":"rollout"`, `"origin":"broker"`)
	a.do(404, "GET /v1/rollouts/x", "")
	for _, verb := range []string{"pause", "resume", "cancel", "retry"} {
		a.do(404, "POST /v1/rollouts/x/"+verb, "")
	}
}

func tourAccounts(a *api) {
	a.shows("GET /v1/accounts", "", `{"pools":[],"accounts":[]}`)
	a.Garden.AddAccount("only", "hyperscalerType=tour")
	a.UseCatalog(harness.PooledCatalog("dedicatedPool: tour, clustersPerAccount: 2")).Start()
	a.Provision("pooled", "aws", "")
	a.shows("GET /v1/runtimes/pooled", "", `"account":"only"`, `"account_pool":{"type":"tour","dedicated":true,"capacity":2}`)
	a.shows("GET /v1/accounts", "", `"state":"claimed","platform":"default","tenant":"org","clusters":1`)
	a.comesToShow("GET /v1/fleet", `"pools":[{"pool":"tour/dedicated"`)
	a.do(422, "POST /v1/preview", `{"plan":"aws","context":{"global_account_id":"another"}}`)
	a.do(422, "POST /v1/accounts/only/clean", "")
	a.do(404, "POST /v1/accounts/none/clean", "")

	a.Deprovision("pooled")
	a.shows("GET /v1/accounts", "", `"dirty":1`, `"state":"dirty"`)
	a.shows("POST /v1/accounts/only/clean", "", `"state":"free"`)
	a.shows("GET /v1/events", "", `"release-account"`, `"clean-account"`)
	a.GardenProxy.Inject(testenv.Fault{Method: http.MethodGet, Path: "/shoots", Times: 1, Status: http.StatusForbidden})
	a.do(422, "GET /v1/accounts", "")
}

func tourTrials(a *api) {
	a.Config.MaxDeletions = 1
	a.UseCatalog(harness.CatalogWith("{duration: 14d, gracePeriod: 7d}", "{duration: 1s, gracePeriod: 1s}", "{credentialsBinding: aws}", "{sharedPool: open}"))
	a.Garden.AddAccount("everyones", "hyperscalerType=open,shared=true")
	a.Start().Accepted(a.PutFor("early", "early", "trial"))
	a.comesToShow("GET /v1/runtimes/early", `"deleted_at"`)
	a.shows("GET /v1/operations?runtime=early&kind=deprovision", "", `"origin":"broker"`)

	a.Accepted(a.PutFor("late", "late", "trial"))
	a.comesToShow("GET /v1/work", `"deletion_stopped_at"`)
	a.shows("GET /v1/runtimes?trial=true", "", `"hold":"expired"`, `"deletes_at"`)
	a.shows("POST /v1/runtimes/late/extend", `{"by":"7d"}`, `"deletes_at"`)
	a.shows("POST /v1/trials/resume-deletion", "", `{"paused":false}`)
	a.do(404, "POST /v1/runtimes/early/extend", `{"by":"7d"}`)
	a.do(422, "POST /v1/runtimes/bare/extend", `{"by":"7d"}`)
	a.shows("GET /v1/events", "", `"expire-trial"`, `"delete-trial"`, `"stop-deletion"`, `"extend-trial"`, `"resume-deletion"`)
}
