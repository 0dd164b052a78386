package catalog

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

func TestANewPlanNarrowsItsProfileWithoutCode(t *testing.T) {
	offer := firstOffer(t, planWith("regions: [us-east-1, mars]", "machineTypes: [c7i.xlarge, m6i.large]", "kubernetesVersions: ['1.37', 1.35.4]"))
	for name, want := range map[string][]string{
		"region": {"us-east-1"}, "machineType": {"c7i.xlarge", "m6i.large"}, "kubernetesVersion": {"1.37", "1.37.2", "1.35", "1.35.4"},
	} {
		assert.Equal(t, want, offer.CreateSchema.Properties[name].Enum)
	}
	spec := specOf(t, offer, "")
	assert.Equal(t, "us-east-1", spec.Region)
	assert.Equal(t, "c7i.xlarge", spec.MainPool.MachineType)
	assert.Equal(t, "1.35.4", spec.KubernetesVersion, "a preview must be asked for")
	assert.Equal(t, "1.37.2", specOf(t, offer, `{"kubernetesVersion":"1.37"}`).KubernetesVersion)
}

func TestPlatformRegionsAndRetirement(t *testing.T) {
	regional := firstOffer(t, planWith(usual, "platformRegions: [cf-eu10]"))
	for region, sold := range map[string]bool{"cf-eu10": true, "cf-us10": false, "": false} {
		_, err := regional.Create("id", nil, model.Context{PlatformRegion: region})
		assert.Equal(t, sold, err == nil, region)
	}
	assert.True(t, firstOffer(t, Builtin).SoldIn("anywhere"))
	assert.Contains(t, refusal(t, firstOffer(t, planWith(usual, "retired: true")), ""), "not on sale")
}

func TestRestock(t *testing.T) {
	shop := shopOf(t, Builtin, sampleProfiles())
	before, aws := shop.Current(), sampleProfiles()["aws"]
	require.NoError(t, before.Doubts())
	require.ErrorContains(t, shop.Reload(Profiles{"gcp": aws}), `its cloud profile "gcp" is for aws`)
	require.ErrorContains(t, shop.Reload(Profiles{"gcp": nil}), "which the garden does not have")
	require.Same(t, before, shop.Current())

	aws.Kubernetes.Versions[1].ExpirationDate = &metav1.Time{Time: time.Now().Add(-time.Hour)} //nolint:staticcheck // gardens still use it
	aws.MachineTypes[0].Usable = new(false)
	aws.VolumeTypes, aws.MachineImages = nil, nil
	require.NoError(t, shop.Reload(Profiles{"aws": aws}))
	offer := shop.Current().Plans[0]
	assert.Equal(t, "1.35.4", specOf(t, offer, `{"machineType":"m6i.xlarge"}`).KubernetesVersion)
	assert.Contains(t, refusal(t, offer, `{"kubernetesVersion":"1.36"}`), `"1.36" is not offered`)
	assert.Contains(t, refusal(t, offer, ""), `machineType: "m6i.large" is not offered`)
	assert.Contains(t, refusal(t, offer, `{"machineType":"m6i.xlarge","additionalWorkerNodePools":[{"name":"a"}]}`), `[0].machineType: "m6i.large" is not offered`)
	for _, says := range []string{"plan aws: machineType", `machineImage: "gardenlinux"`, `volumeType: "gp3"`} {
		require.ErrorContains(t, shop.Current().Doubts(), says)
	}
	assert.Equal(t, "1.36.5", specOf(t, before.Plans[0], "").KubernetesVersion, "a shelf in use does not change")
	assert.Equal(t, "1.36.5", specOf(t, shop.Current().Plans[2], "").KubernetesVersion, "other profiles are kept")
}

func TestUnavailableMachineTypes(t *testing.T) {
	profiles := sampleProfiles()
	zones := profiles["aws"].Regions[0].Zones
	for i := range zones {
		zones[i].UnavailableMachineTypes = []string{"c7i.xlarge"}
	}
	zones[0].UnavailableMachineTypes = []string{"c7i.xlarge", "m6i.xlarge"}
	offer := shopOf(t, Builtin, profiles).Current().Plans[0]
	assert.Equal(t, []string{"eu-central-1b", "eu-central-1c"}, specOf(t, offer, `{"machineType":"m6i.xlarge"}`).Zones)
	assert.Contains(t, refusal(t, offer, `{"machineType":"m6i.xlarge","zones":["eu-central-1a"]}`), "is not offered in eu-central-1a")
	assert.Contains(t, refusal(t, offer, `{"machineType":"c7i.xlarge"}`), "is not offered in eu-central-1;")
	assert.Contains(t, refusal(t, offer, pools(`{"name":"a","machineType":"m6i.xlarge"}`)), "[0].machineType")
}

func TestALargeProfileIsPublishedSmallAndCheckedWhole(t *testing.T) {
	for _, count := range []int{900, 3000} {
		profiles := sampleProfiles()
		for i := range count {
			profiles["aws"].MachineTypes = append(profiles["aws"].MachineTypes, gardener.MachineType{Name: fmt.Sprintf("family%d.24xlarge", i)})
		}
		offer := shopOf(t, planWith(usual), profiles).Current().Plans[0]
		suitsCloudController(t, offer)
		var published struct {
			Properties map[string]struct{ Enum []string }
		}
		require.NoError(t, json.Unmarshal(offer.CreateSchema.Published(), &published))
		assert.Equal(t, count == 900, len(published.Properties["machineType"].Enum) > 0, "choices go last")
		assert.Len(t, published.Properties["region"].Enum, 3)
		assert.Equal(t, "family899.24xlarge", specOf(t, offer, `{"machineType":"family899.24xlarge"}`).MainPool.MachineType)
		assert.Contains(t, refusal(t, offer, `{"machineType":"family899.24xlarg"}`), `did you mean "family899.24xlarge"?`)
	}
}

func TestPublishedSchemasSuitCloudController(t *testing.T) {
	for _, offer := range append(shopOf(t, Builtin+egress, sampleProfiles()).Current().Plans, firstOffer(t, configurable)) {
		suitsCloudController(t, offer)
		assert.NotContains(t, string(offer.UpdateSchema.Published()), `"default":`)
		assert.NotContains(t, offer.UpdateSchema.Properties, "region")
	}
}

// suitsCloudController relies on draft-04's own schema, which the validator has built in, to refuse
// an empty required and boolean subschemas.
func suitsCloudController(t *testing.T, offer *ResolvedPlan) {
	t.Helper()
	const draft04 = "http://json-schema.org/draft-04/schema#"
	meta, err := jsonschema.NewCompiler().Compile(draft04)
	require.NoError(t, err)
	require.Error(t, meta.Validate(map[string]any{"required": []any{}}))
	require.Error(t, meta.Validate(map[string]any{"items": true}))
	for _, document := range []*schema.Document{offer.CreateSchema, offer.UpdateSchema, offer.BindSchema} {
		var published map[string]any
		require.NoError(t, json.Unmarshal(document.Published(), &published))
		require.NoError(t, meta.Validate(published))
		assert.Equal(t, draft04, published["$schema"])
		assert.Equal(t, true, published["_show_form_view"])
		assert.Less(t, len(document.Published()), 64<<10)
		assert.NotContains(t, string(document.Published()), `"$ref"`)
	}
}
