package scenario

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestEveryPlanProvisionsWithoutParameters(t *testing.T) {
	w := newWorld(t).Start()
	for plan, provider := range map[string]string{"aws": "aws", "azure": "azure", "gcp": "gcp", "openstack": "openstack", "trial": "aws"} {
		w.Provision(w.ID+plan, plan, "")
		assert.Equal(t, provider, w.Garden.ShootOf(w.ID+plan).Spec.Provider.Type)
	}
}

var withEgress = edited(catalog.Builtin, "# egressRanges:", "egressRanges:")

func TestEveryParameterAtOnceIsAdmitted(t *testing.T) {
	w := newWorld(t).UseCatalog(withEgress).Start()
	issuer := harness.NewIssuer(t).URL
	runtime := w.Provision(w.ID, "aws", `{
		"name": "everything", "region": "us-east-1", "zones": ["us-east-1d", "us-east-1a"], "machineType": "m6i.xlarge",
		"autoScalerMin": 2, "autoScalerMax": 4, "volumeSizeGi": 100, "kubernetesVersion": "1.35", "highAvailability": "node",
		"maintenanceWindow": {"begin": "23:30+01:00", "end": "01:00+01:00"},
		"networking": {"nodes": "10.180.0.0/23", "pods": "10.32.0.0/16", "services": "10.33.0.0/20"},
		"administrators": ["first@example.com", "second@example.com"],
		"oidc": {"clientID": "cli", "issuerURL": "`+issuer+`", "requiredClaims": ["team=a"]},
		"additionalWorkerNodePools": [{"name": "batch", "machineType": "c7i.xlarge", "haZones": false, "autoScalerMin": 0, "autoScalerMax": 1,
			"labels": {"kind": "batch"}, "annotations": {"note": "x"}, "taints": [{"key": "batch", "effect": "NoSchedule"}]}],
		"accessControlList": {"allowedCIDRs": ["198.51.100.0/24"]}, "ingressFiltering": true,
		"extensions": {"shoot-dns-service": {"enabled": true}}
	}`)
	shoot := w.Garden.ShootOf(w.ID)
	assert.Equal(t, "1.35.4", shoot.Spec.Kubernetes.Version)
	assert.Len(t, shoot.Spec.Provider.Workers, 2)
	assert.JSONEq(t, `{"rule":{"action":"ALLOW","type":"remote_ip","cidrs":["192.0.2.0/28","198.51.100.0/24"]}}`,
		string(extensionOf(shoot, "acl").ProviderConfig.Raw))
	administrators := enter(t, w, runtime).clusterBindings()
	require.Len(t, administrators, 1)
	assert.Len(t, administrators[0].Subjects, 2)

	oidc := shoot.Spec.Kubernetes.KubeAPIServer.StructuredAuthentication.ConfigMapName
	configMap, err := w.Garden.Core.ConfigMaps(landscape.Namespace).Get(t.Context(), oidc, metav1.GetOptions{})
	require.NoError(t, err)
	assert.Contains(t, configMap.Data["config.yaml"], "url: "+issuer)
	w.Deprovision(w.ID)
	_, err = w.Garden.Core.ConfigMaps(landscape.Namespace).Get(t.Context(), oidc, metav1.GetOptions{})
	assert.ErrorContains(t, err, "not found")
}

func TestTheCatalogFollowsTheGardensCloudProfile(t *testing.T) {
	w := newWorld(t).Start()
	before := w.Do(http.MethodGet, "/v2/catalog", "")
	region := "new-" + w.ID
	w.Refused(w.Put(w.ID, "gcp", `{"region":"`+region+`"}`), http.StatusBadRequest, model.RefusedInvalidParameters)

	profile, err := w.Garden.Gardener.CloudProfiles().Get(t.Context(), "gcp", metav1.GetOptions{})
	require.NoError(t, err)
	added := *profile.Spec.Regions[0].DeepCopy()
	added.Name = region
	_, err = w.Garden.Gardener.CloudProfiles().Patch(t.Context(), "gcp", types.MergePatchType,
		[]byte(`{"spec":{"regions":`+encoded(append(profile.Spec.Regions, added))+`}}`), metav1.PatchOptions{})
	require.NoError(t, err)

	harness.Until(t, "the catalog has the region", func() bool { return strings.Contains(w.Do(http.MethodGet, "/v2/catalog", "").Body, region) })
	assert.NotEqual(t, before.Header.Get("ETag"), w.Do(http.MethodGet, "/v2/catalog", "").Header.Get("ETag"))
	w.Provision(w.ID, "gcp", `{"region":"`+region+`"}`)
}

func TestACloudProfileThatTheCatalogCannotUseIsNotKeptForTheNextStart(t *testing.T) {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t)).Start() // a garden of its own, to spoil
	_, err := w.Garden.Gardener.CloudProfiles().Patch(t.Context(), "gcp", types.MergePatchType, []byte(`{"spec":{"type":"other"}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	harness.Until(t, "it is rejected", func() bool { return strings.Contains(w.Log(), "the catalog stays as it was") })
	require.ErrorContains(t, w.TryStart(), "is for other")
	w.GardenProxy.Down()
	assert.Contains(t, w.Start().Do(http.MethodGet, "/v2/catalog", "").Body, harness.PlanID("gcp"))
}

func TestAPlatformRegionSeesItsOwnPlans(t *testing.T) {
	w := newWorld(t).UseCatalog(edited(catalog.Builtin, "name: azure\n", "name: azure\n        platformRegions: [cf-ch20]\n")).Start()
	for prefix, sold := range map[string]bool{"": false, "/oauth": false, "/oauth/cf-eu10": false, "/oauth/cf-ch20": true} {
		body := w.Do(http.MethodGet, prefix+"/v2/catalog", "").Body
		assert.Contains(t, body, harness.PlanID("aws"))
		assert.Equal(t, sold, strings.Contains(body, harness.PlanID("azure")), prefix)
		reply := w.Do(http.MethodPut, prefix+harness.InstancePath(harness.NewID())+harness.Async, harness.ProvisionBody("azure", ""))
		assert.Equal(t, sold, reply.Status == http.StatusAccepted, reply.Body)
	}
}
