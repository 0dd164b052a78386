package scenario

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/test/harness"
)

// setQuota overrides a tenant's quota in the plan aws.
func setQuota(t *testing.T, w *harness.World, tenant string, quota int) {
	must(w.Admin().SetQuota(t.Context(), tenant, "aws", adminapi.SetQuotaParams{}, adminapi.QuotaRequest{Quota: &quota}))(t)
}

func TestAQuotaReportsLimitAndUsageAndIgnoresRepeatedRequests(t *testing.T) {
	w := newWorld(t).UseCatalog(harness.CatalogWith("name: aws", "name: aws\n        quota: 2")).Start()
	w.Provision(w.ID+"-1", "aws", "")
	for _, reply := range harness.AtOnce(10, func(int) harness.Reply { return w.Put(w.ID, "aws", "") }) {
		assert.Contains(t, []int{http.StatusAccepted, http.StatusOK}, reply.Status, "identical requests share the last free slot: %s", reply.Body)
	}
	over := w.Put(w.ID+"-3", "aws", "")
	w.Refused(over, http.StatusBadRequest, model.RefusedQuotaExceeded)
	assert.Contains(t, over.Description, `tenant "org" in plan aws is used up: the limit is 2, and 2 are in use`)
	w.Refused(w.Poll(w.ID+"-3", ""), http.StatusNotFound, model.RefusedInstanceNotFound)
	w.Accepted(w.PutFor("another", w.ID+"-4", "aws"))
	w.Accepted(w.Put(w.ID+"-5", "azure", ""))

	setQuota(t, w, "org", 3)
	w.Accepted(w.Put(w.ID+"-3", "aws", ""))
	must(w.Admin().RemoveQuota(t.Context(), "org", "aws", adminapi.RemoveQuotaParams{}))(t)
	assert.Equal(t, adminapi.PlanUsage{Plan: "aws", PlanID: harness.PlanID("aws"), Used: 3, Quota: new(2)}, must(w.Admin().Tenant(t.Context(), "org", adminapi.TenantParams{}))(t).Plans[0])
	assert.Equal(t, http.StatusOK, w.Put(w.ID+"-1", "aws", "").Status, "a repeat is answered, though the tenant is over its quota")
	w.Deprovision(w.ID + "-3")
	w.Deprovision(w.ID + "-1")
	w.Accepted(w.Put(w.ID+"-3", "aws", ""))
}

func TestAPlanOrTenantChangeUsesQuotaOnceItIsAccepted(t *testing.T) {
	w := newWorld(t).Start()
	name := w.Provision(w.ID, "trial", "").Shoot.Name
	upgrade := func() harness.Reply { return w.PatchWith(w.ID, fmt.Sprintf(`"plan_id":%q`, harness.PlanID("aws"))) }
	setQuota(t, w, "org", 0)
	w.Refused(upgrade(), http.StatusBadRequest, model.RefusedQuotaExceeded)
	assert.NotNil(t, w.Runtime(w.ID).ExpiresAt, "a refusal changes nothing")

	setQuota(t, w, "org", 1)
	w.Garden.HoldShoot(name)
	operation := w.Accepted(upgrade())
	assert.Equal(t, operation, w.Accepted(upgrade()))
	w.Refused(w.Put(w.ID+"-2", "aws", ""), http.StatusBadRequest, model.RefusedQuotaExceeded)

	must(w.Admin().Cancel(t.Context(), operation, adminapi.ReasonRequest{}))(t)
	w.Provision(w.ID+"-2", "aws", "")
	refused(w.Admin().Retry(t.Context(), operation))(t, http.StatusBadRequest, model.RefusedQuotaExceeded)

	w.Accepted(w.PutFor("them", w.ID+"-3", "aws"))
	w.Ends(w.ID+"-3", "succeeded")
	w.Refused(w.PatchWith(w.ID+"-3", `"context":{"organization_guid":"org"}`), http.StatusBadRequest, model.RefusedQuotaExceeded)
}

func TestABlockStopsNewInstancesAndNothingElse(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID, "aws", "")
	admin, ctx, unpaid := w.Admin(), t.Context(), adminapi.BlockRequest{Reason: "unpaid"}
	for i, on := range []struct {
		reason         model.Reason
		block, unblock func() (adminapi.LimitList, error)
	}{
		{
			model.RefusedTenantBlocked,
			func() (adminapi.LimitList, error) {
				return admin.BlockTenant(ctx, "org", adminapi.BlockTenantParams{}, unpaid)
			},
			func() (adminapi.LimitList, error) {
				return admin.UnblockTenant(ctx, "org", adminapi.UnblockTenantParams{})
			},
		},
		{
			model.RefusedPlanBlocked,
			func() (adminapi.LimitList, error) {
				return admin.BlockPlan(ctx, "aws", adminapi.BlockPlanParams{}, unpaid)
			},
			func() (adminapi.LimitList, error) { return admin.UnblockPlan(ctx, "aws", adminapi.UnblockPlanParams{}) },
		},
	} {
		id := fmt.Sprint(w.ID, "-", i)
		must(on.block())(t)
		reply := w.Put(id, "aws", "")
		w.Refused(reply, http.StatusBadRequest, on.reason)
		assert.Regexp(t, `blocked new instances of (tenant "org"|plan aws) \(unpaid\)`, reply.Description)
		w.Accepted(w.PutFor("another", id+"-other", "gcp"))
		w.Update(w.ID, fmt.Sprintf(`{"autoScalerMax":%d}`, 5+i))
		assert.Equal(t, http.StatusOK, w.Put(w.ID, "aws", fmt.Sprintf(`{"autoScalerMax":%d}`, 5+i)).Status)
		assert.Empty(t, must(on.unblock())(t).Limits)
		w.Accepted(w.Put(id, "aws", ""))
	}
	refused(w.Admin().UnblockPlan(t.Context(), "aws", adminapi.UnblockPlanParams{}))(t, http.StatusNotFound, model.RefusedLimitNotFound)
	noQuota := adminapi.QuotaRequest{}
	message := refused(w.Admin().SetQuota(t.Context(), "org", "aws", adminapi.SetQuotaParams{}, noQuota))(t, http.StatusBadRequest, model.RefusedInvalidRequest)
	assert.Contains(t, message, "quota must")
}

func TestTheTenantIsWhatThePlatformGives(t *testing.T) {
	w := newWorld(t)
	w.Config.Workers = 0
	w.Start()
	for i, c := range []struct {
		organization, context string
		want                  model.Tenant
	}{
		{"-", `{"globalaccount_id":"g","subaccount_id":"s","tenant":"t"}`, model.Tenant{Account: "g", Subaccount: "s"}},
		{"o", `{"tenant":"t"}`, model.Tenant{Account: "o", Subaccount: "space"}},
		{"-", `{"tenant":"t"}`, model.Tenant{Account: "t"}},
		{"-", `{"platform":"kubernetes","clusterid":"c","namespace":"n"}`, model.Tenant{Account: "c", Subaccount: "n"}},
		{"-", `{"tenant":{"id":1},"active":"maybe"}`, model.Tenant{Account: "-", Subaccount: "space"}},
	} {
		id := fmt.Sprint(w.ID, i)
		put := func(context string) harness.Reply {
			return w.Do(http.MethodPut, harness.InstancePath(id)+harness.Async, harness.TenantBody(c.organization, "aws", `{},"context":`+context))
		}
		w.Accepted(put(c.context))
		if c.want.Account == model.NoOrganization {
			w.Accepted(put(`{"tenant":"t"}`)) // as for an instance of a release that did not read that key
		}
		assert.Equal(t, c.want, w.Runtime(id).Tenant, c.context)
	}
}

func TestFillingInAMissingTenantSkipsTheQuotaCheck(t *testing.T) {
	w := newWorld(t).Start()
	w.Accepted(w.PutFor(model.NoOrganization, w.ID, "aws"))
	w.Ends(w.ID, "succeeded")
	setQuota(t, w, "known", 0)
	w.Accepted(w.PatchWith(w.ID, `"context":{"tenant":"known","active":false}`))
	w.Ends(w.ID, "succeeded")
	assert.Equal(t, "known", w.Runtime(w.ID).Tenant.Account)
}
