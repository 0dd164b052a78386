package scenario

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/test/harness"
)

// awsWith returns the built-in catalog, with more keys in the plan aws.
func awsWith(keys string) string {
	const line = "description: A cluster across three zones on Amazon Web Services."
	return harness.CatalogWith(line, line+"\n        "+keys)
}

const conventions = `shoot:
          - patch:
              metadata: {labels: {size: "up-to-${parameters.autoScalerMax}"}}
              spec: {kubernetes: {kubelet: {podPidsLimit: 4096}}, maintenance: {autoUpdate: {machineImageVersion: false}}}
          - if: pool.name == "batch"
            eachWorker: {maxSurge: 5, labels: {tier: batch}, volume: {size: 100Gi}}`

func behindPlan(t *testing.T, w *harness.World, runtimes int) {
	t.Helper()
	harness.Until(t, fmt.Sprint(runtimes, " runtimes are behind their plan"), func() bool {
		return len(must(w.Admin().Runtimes(t.Context(), adminapi.RuntimesParams{BehindPlan: true}))(t).Runtimes) == runtimes
	})
}

func upToDate(w *harness.World, id string) model.Condition {
	conditions := w.Runtime(id).Conditions
	return conditions[slices.IndexFunc(conditions, func(c model.Condition) bool { return c.Type == model.ConditionUpToDate })]
}

// ownDrift leaves out the Shoots and Secrets of other tests.
func ownDrift(t *testing.T, w *harness.World) []adminapi.DriftFinding {
	return slices.DeleteFunc(must(w.Admin().Drift(t.Context(), adminapi.DriftParams{}))(t).Findings, func(f adminapi.DriftFinding) bool {
		return f.Kind == drift.UnknownShoot || f.Kind == drift.UnknownSecret
	})
}

func applyPlan(t *testing.T, w *harness.World, runtimes int) {
	t.Helper()
	created := must(w.Admin().CreateRollout(t.Context(), model.RolloutPlan{ApplyPlan: true}))(t)
	require.Equal(t, model.Tally{Succeeded: runtimes}, w.RolloutIs(created.ID, model.RolloutFinished).Progress)
	behindPlan(t, w, 0)
	require.Empty(t, ownDrift(t, w))
}

func TestAnOperatorAddsAPatchRollsItOutRemovesItAndRollsThatOut(t *testing.T) {
	w := newWorld(t).Start()
	const own = `{"autoScalerMax":7,"additionalWorkerNodePools":[{"name":"batch","labels":{"team":"a"}}]}`
	name := w.Provision(w.ID, "aws", own).Shoot.Name
	w.Provision(w.ID+"-plain", "aws", "")
	w.Provision(w.ID+"-small", "aws", `{"autoScalerMax":4}`)
	w.Provision(w.ID+"-gcp", "gcp", "")
	w.Garden.Patch(name, `{"metadata":{"labels":{"theirs":"kept"}},"spec":{"kubernetes":{"kubelet":{"maxPods":100}}}}`)
	before := w.Garden.WaitUntilSucceeded(name)

	w.UseCatalog(awsWith(conventions)).Start()
	behindPlan(t, w, 3)
	assert.Equal(t, model.ReasonBehindPlan, upToDate(w, w.ID).Reason)
	assert.Equal(t, model.ConditionTrue, upToDate(w, w.ID+"-gcp").Status)
	metricIs(w, `trellis_runtimes_behind_plan{plan="aws"} 3`)
	findings := ownDrift(t, w)
	require.Len(t, findings, 3)
	assert.Equal(t, drift.BehindPlan, findings[0].Kind)
	assert.Contains(t, encoded(findings[0].PlanGap.Changes), `{"path":"metadata.labels.size","to":"up-to-7"}`)

	groups := must(w.Admin().PreviewRollout(t.Context(), model.RolloutPlan{ApplyPlan: true}))(t).Groups
	require.Len(t, groups, 2)
	assert.Equal(t, []string{w.ID + "-plain", w.ID + "-small"}, groups[0].InstanceIDs)
	assert.Equal(t, []string{"metadata.labels.size"}, groups[0].Varying)
	assert.False(t, groups[0].ReplacesNodes)
	assert.Equal(t, []shoot.Replacement{{Pool: "batch", Reason: "the disk changes"}}, groups[1].Replacements)

	w.Update(w.ID+"-small", `{"autoScalerMax":5}`)
	assert.NotContains(t, w.Garden.ShootOf(w.ID+"-small").Labels, "size", "a customer's update picks up no patch")

	applyPlan(t, w, 3)
	patched := w.Garden.Get(name)
	assert.Equal(t, []string{"up-to-7", "kept"}, []string{patched.Labels["size"], patched.Labels["theirs"]})
	assert.EqualValues(t, 4096, *patched.Spec.Kubernetes.Kubelet.PodPIDsLimit)
	assert.EqualValues(t, 100, *patched.Spec.Kubernetes.Kubelet.MaxPods)
	assert.Equal(t, &gardener.MaintenanceAutoUpdate{KubernetesVersion: true, MachineImageVersion: new(false)}, patched.Spec.Maintenance.AutoUpdate)
	assert.Equal(t, map[string]string{"team": "a", "tier": "batch"}, patched.Spec.Provider.Workers[1].Labels)
	assert.EqualValues(t, 7, patched.Spec.Provider.Workers[0].Maximum)
	assert.Equal(t, model.ConditionTrue, upToDate(w, w.ID).Status)

	w.UseCatalog(catalog.Builtin).Start()
	behindPlan(t, w, 3)
	w.Update(w.ID+"-small", `{"autoScalerMax":6}`)
	assert.Equal(t, "up-to-6", w.Garden.ShootOf(w.ID + "-small").Labels["size"], "it keeps the patch that it has")
	applyPlan(t, w, 3)
	assert.Equal(t, "null", encoded(shoot.Diff(before, w.Garden.Get(name))))
	assert.JSONEq(t, own, string(w.Runtime(w.ID).Parameters))
}

func TestACustomerTakesAChangedPlanWithItsMaintenanceInfo(t *testing.T) {
	w := newWorld(t).Start()
	name := w.Provision(w.ID, "aws", `{"autoScalerMax":7}`).Shoot.Name
	w.UseCatalog(edited(edited(awsWith(conventions), "version: 1.0.0", "version: 1.1.0"), "machineType: m6i.large}", "machineType: m6i.xlarge, autoScalerMax: 9}")).Start()
	behindPlan(t, w, 1)

	w.Accepted(w.PatchWith(w.ID, `"maintenance_info":{"version":"1.1.0"}`))
	w.Ends(w.ID, "succeeded")
	upgraded := w.Garden.Get(name)
	assert.Equal(t, "up-to-7", upgraded.Labels["size"])
	assert.Equal(t, "m6i.xlarge", upgraded.Spec.Provider.Workers[0].Machine.Type)
	assert.Equal(t, model.ConditionTrue, upToDate(w, w.ID).Status)
}

func TestARequestForWhichAPatchFailsStoresNothing(t *testing.T) {
	w := newWorld(t).UseCatalog(awsWith(`shoot: [{eachWorker: {maxSurge: "${30 / (pool.autoScalerMax - 5)}"}}]`)).Start()
	reply := w.Refused(w.Put(w.ID, "aws", `{"autoScalerMax":5}`), http.StatusBadRequest, model.RefusedInvalidParameters)
	assert.Contains(t, reply.Body, "division by zero")
	assert.Equal(t, http.StatusNotFound, w.Get(w.ID).Status)

	w.Provision(w.ID, "aws", "")
	w.Refused(w.Patch(w.ID, `{"autoScalerMax":5}`), http.StatusBadRequest, model.RefusedInvalidParameters)
	assert.Len(t, w.Runtime(w.ID).Operations, 1)
}

func plansCheck(t *testing.T, w *harness.World) doctor.Check {
	checks := must(w.Admin().Doctor(t.Context()))(t).Checks
	return checks[slices.IndexFunc(checks, func(check doctor.Check) bool { return check.Name == "plans" })]
}

func TestEveryExamplePlanGivesAClusterThatCanBeUpdated(t *testing.T) {
	text := must(os.ReadFile("../../examples/conventions-catalog.yaml"))(t)
	service := must(catalog.Parse("examples", text))(t).Services[0]
	w := newWorld(t).UseCatalog(string(text)).Start()
	assert.Equal(t, doctor.OK, plansCheck(t, w).Status, plansCheck(t, w).Detail)
	send := func(method string, plan *catalog.Plan, parameters string) {
		body := edited(harness.ProvisionBody("aws", parameters), harness.ServiceID(), service.ID)
		w.Accepted(w.Do(method, harness.InstancePath(w.ID+plan.Name)+harness.Async, edited(body, harness.PlanID("aws"), plan.ID)))
	}
	first := map[string]string{"options": `{"networking":{"dualStack":true}}`, "alicloud": `{"zones":["eu-central-1b"]}`}
	next := map[string]string{
		"options":  `{"additionalWorkerNodePools":[{"name":"safe","sandbox":true}]}`,
		"alicloud": `{"zones":["eu-central-1b","eu-central-1c"]}`,
		"own-vpc":  `{"autoScalerMax":9}`,
	}
	for _, plan := range service.Plans {
		send(http.MethodPut, plan, cmp.Or(first[plan.Name], string(plan.ExampleParameters())))
	}
	for _, plan := range service.Plans {
		w.Ends(w.ID+plan.Name, "succeeded")
		send(http.MethodPatch, plan, cmp.Or(next[plan.Name], `{"costCentre":"1234"}`))
	}
	shoots := map[string]*gardener.Shoot{}
	for _, plan := range service.Plans {
		w.Ends(w.ID+plan.Name, "succeeded")
		shoots[plan.Name] = w.Garden.ShootOf(w.ID + plan.Name)
	}
	assert.Equal(t, "1234", shoots["policy"].Labels["cost-centre"])
	assert.False(t, shoots["policy"].Spec.Maintenance.AutoUpdate.KubernetesVersion)
	assert.Contains(t, string(shoots["own-vpc"].Spec.Provider.InfrastructureConfig.Raw), `"vpc":{"id":"vpc-0a1b2c3d"}`)
	assert.Len(t, shoots["options"].Spec.Networking.IPFamilies, 2)
	assert.Equal(t, "gvisor", shoots["options"].Spec.Provider.Workers[1].CRI.ContainerRuntimes[0].Type)
	assert.Contains(t, string(shoots["alicloud"].Spec.Provider.InfrastructureConfig.Raw), `{"name":"eu-central-1c","workers":"10.250.32.0/19"}`)
	assert.Empty(t, ownDrift(t, w))
}

func TestDoctorFindsAPlanThatTheGardenRefuses(t *testing.T) {
	w := newWorld(t).UseCatalog(harness.CatalogWith("credentialsBinding: gcp", "credentialsBinding: missing")).Start()
	check := plansCheck(t, w)
	assert.Equal(t, doctor.Failed, check.Status)
	assert.Contains(t, check.Detail, "plan gcp: ")
	assert.NotContains(t, check.Detail, "plan aws: ")
}
