package scenario

import (
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

const withOIDC = `"oidc":{"issuerURL":"https://issuer.example.com","clientID":"c"}`

func kindsByObject(findings []adminapi.DriftFinding) map[string]drift.Kind {
	kinds := map[string]drift.Kind{}
	for _, finding := range findings {
		kinds[finding.Object] = finding.Kind
	}
	return kinds
}

func repairSucceeds(t *testing.T, w *harness.World) {
	repair := must(w.Admin().Repair(t.Context(), w.ID))(t)
	require.NotNil(t, repair.Operation)
	require.Equal(t, model.Succeeded, w.Awaited(repair.Operation.ID).State)
}

func TestDriftInOIDCAdministratorsAndModulesIsReportedAndRepaired(t *testing.T) {
	w := newWorld(t).UseCatalog(kymaCatalog(t)).Start()
	runtime := w.Provision(w.ID, "aws", `{`+withOIDC+`,"administrators":["anna"],"modules":{"list":[{"name":"keda"}]}}`)
	id, oidc := runtime.RuntimeID, runtime.Shoot.Name+"-oidc"
	cluster, own, configMaps := enter(t, w, runtime), copyKyma(t, w, runtime), w.Garden.Core.ConfigMaps(landscape.Namespace)
	configMap := must(configMaps.Get(t.Context(), oidc, metav1.GetOptions{}))(t)
	settings := configMap.Data["config.yaml"]

	configMap.Data["config.yaml"] = "# a comment\n" + settings
	configMap = must(configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{}))(t)
	own.setModules(`[{"name":"keda","customResourcePolicy":"Ignore"},{"name":"theirs"}]`)
	require.Empty(t, driftOf(t, w, id), "neither a layout nor what a customer adds is drift")

	configMap.Data["config.yaml"] = edited(settings, "issuer.example.com", "other.example.com")
	must(configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{}))(t)
	binding := cluster.clusterBindings()[0]
	binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "anna"})
	must(cluster.rbac.ClusterRoleBindings().Update(t.Context(), &binding, metav1.UpdateOptions{}))(t)
	patchKyma(w, id, `{"spec":{"channel":"fast"}}`)
	own.setModules(`[{"name":"theirs"}]`)
	assert.Equal(t, map[string]drift.Kind{
		oidc: drift.ChangedOIDC, binding.Name: drift.ChangedAdministrators, id: drift.ChangedModules, "kyma-system/default": drift.ChangedModules,
	}, kindsByObject(driftOf(t, w, id)))

	repairSucceeds(t, w)
	assert.Empty(t, driftOf(t, w, id))
	assert.Equal(t, settings, must(configMaps.Get(t.Context(), oidc, metav1.GetOptions{}))(t).Data["config.yaml"])
	assert.Equal(t, []string{"anna"}, cluster.administrators())
	assert.JSONEq(t, `{"channel":"regular","modules":[{"name":"theirs"},{"name":"keda"}]}`, own.spec())

	require.NoError(t, configMaps.Delete(t.Context(), oidc, metav1.DeleteOptions{}))
	require.NoError(t, cluster.rbac.ClusterRoleBindings().Delete(t.Context(), binding.Name, metav1.DeleteOptions{}))
	require.NoError(t, w.Garden.Core.RESTClient().Delete().AbsPath(kymas+id).Do(t.Context()).Error())
	assert.Len(t, driftOf(t, w, id), 3)
	repairSucceeds(t, w)
	assert.Empty(t, driftOf(t, w, id))

	unlabel := []byte(`{"metadata":{"labels":{"` + label.RuntimeID + `":null}}}`)
	must(configMaps.Patch(t.Context(), oidc, types.MergePatchType, unlabel, metav1.PatchOptions{}))(t)
	assert.False(t, driftOf(t, w, id)[0].Repairable)
	refused(w.Admin().Repair(t.Context(), w.ID))(t, http.StatusUnprocessableEntity, model.RefusedDriftNotRepairable)
}

func TestADriftReportSaysWhatItCouldNotCheck(t *testing.T) {
	w := newWorld(t).UseCatalog(kymaCatalog(t))
	clusters := harness.ProxyClusters(t, w.GardenProxy)
	w.Start()
	runtimes := map[string]adminapi.RuntimeStatus{}
	for _, state := range []string{"asleep", "hanging", "refusing", "drifted"} {
		runtimes[state] = w.Provision(w.ID+state, "aws", `{`+withOIDC+`,"administrators":["anna"]}`)
	}
	w.Update(w.ID+"asleep", `{"hibernated":true}`)
	clusters.Hang(runtimes["hanging"].Shoot.Name)
	clusters.Inject(runtimes["refusing"].Shoot.Name, testenv.Fault{Status: http.StatusForbidden})
	cluster := enter(t, w, runtimes["drifted"])
	require.NoError(t, cluster.rbac.ClusterRoleBindings().Delete(t.Context(), cluster.clusterBindings()[0].Name, metav1.DeleteOptions{}))
	w.ManagementProxy.Inject(testenv.Fault{Path: "/kymas", Status: http.StatusForbidden})

	report := must(w.Admin().Drift(t.Context(), adminapi.DriftParams{}))(t)
	gaps := map[string][]string{}
	for _, gap := range report.Unchecked {
		gaps[string(gap.Part)+" "+string(gap.Reason)] = gap.InstanceIDs
	}
	assert.Equal(t, map[string][]string{
		"cluster Hibernated": {w.ID + "asleep"}, "cluster Timeout": {w.ID + "hanging"}, "cluster ClusterError": {w.ID + "refusing"},
		"kyma ManagementClusterError": {w.ID + "asleep", w.ID + "hanging", w.ID + "refusing", w.ID + "drifted"},
	}, gaps)
	assert.True(t, slices.ContainsFunc(report.Findings, func(f adminapi.DriftFinding) bool { return f.Kind == drift.ChangedAdministrators }))
	assert.Len(t, must(w.Admin().Repair(t.Context(), w.ID+"asleep"))(t).Unchecked, 2)
}

func TestADriftReportListsEachKindOnceAndLooksIntoOnlyASampleOfClusters(t *testing.T) {
	w := newWorld(t).UseCatalog(kymaCatalog(t)).Start()
	for i := range 5 {
		w.Provision(w.ID+strconv.Itoa(i), "aws", `{`+withOIDC+`,"administrators":["anna"]}`)
	}
	w.Start() // drops the cached kubeconfigs
	costs := func() [3]int {
		return [3]int{
			w.GardenProxy.Count(http.MethodPost, "/adminkubeconfig"),
			w.GardenProxy.Count(http.MethodGet, landscape.Namespace+"/configmaps"),
			w.ManagementProxy.Count(http.MethodGet, "/kymas"),
		}
	}
	before := costs()
	report := must(w.Admin().Drift(t.Context(), adminapi.DriftParams{Clusters: 2}))(t)
	assert.Equal(t, [3]int{before[0] + 2, before[1] + 1, before[2] + 1}, costs())
	require.Len(t, report.Unchecked, 1)
	assert.Equal(t, model.ReasonNotSampled, report.Unchecked[0].Reason)
	assert.Equal(t, 3, report.Unchecked[0].Runtimes)
}
