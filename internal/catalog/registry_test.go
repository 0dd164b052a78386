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
	plan := firstPlan(t, planWith(
		"regions: [us-east-1, mars]",
		"machineTypes: [c7i.xlarge, m6i.large]",
		"kubernetesVersions: ['1.37', 1.35.4]",
	))
	for name, want := range map[string][]string{
		"region":            {"us-east-1"},
		"machineType":       {"c7i.xlarge", "m6i.large"},
		"kubernetesVersion": {"1.37", "1.37.2", "1.35", "1.35.4"},
	} {
		assert.Equal(t, want, plan.CreateSchema.Properties[name].Enum)
	}
	spec := specOf(t, plan, "")
	assert.Equal(t, "us-east-1", spec.Region)
	assert.Equal(t, "c7i.xlarge", spec.MainPool.MachineType)
	assert.Equal(t, "1.35.4", spec.KubernetesVersion, "a preview must be asked for")
	assert.Equal(t, "1.37.2", specOf(t, plan, `{"kubernetesVersion":"1.37"}`).KubernetesVersion)
}

func TestPlatformRegionsAndRetirement(t *testing.T) {
	regional := firstPlan(t, planWith(minimalDefaults, "platformRegions: [cf-eu10]"))
	for region, available := range map[string]bool{"cf-eu10": true, "cf-us10": false, "": false} {
		_, err := regional.Create("id", nil, model.Context{PlatformRegion: region})
		assert.Equal(t, available, err == nil, region)
	}
	assert.True(t, firstPlan(t, Builtin).AvailableIn("anywhere"))
	retired := firstPlan(t, planWith(minimalDefaults, "retired: true"))
	assert.Equal(t, PlanNotAvailable, refusal(t, retired, "").Code)
}

func TestReload(t *testing.T) {
	registry := registryOf(t, Builtin, sampleProfiles())
	before, aws := registry.Current(), sampleProfiles()["aws"]
	require.NoError(t, before.CheckPlans())
	require.ErrorContains(t, registry.Reload(Profiles{"gcp": aws}), `its cloud profile "gcp" is for aws`)
	require.ErrorContains(t, registry.Reload(Profiles{"gcp": nil}), "which the garden does not have")
	require.Same(t, before, registry.Current())

	anHourAgo := &metav1.Time{Time: time.Now().Add(-time.Hour)}
	aws.Kubernetes.Versions[1].ExpirationDate = anHourAgo //nolint:staticcheck // gardens still use it
	aws.MachineTypes[0].Usable = new(false)
	aws.VolumeTypes, aws.MachineImages = nil, nil
	require.NoError(t, registry.Reload(Profiles{"aws": aws}))
	plan := registry.Current().Plans[0]
	assert.Equal(t, "1.35.4", specOf(t, plan, `{"machineType":"m6i.xlarge"}`).KubernetesVersion)
	assertRefused(t, plan, `{"machineType":"m6i.xlarge","kubernetesVersion":"1.36"}`, "kubernetesVersion", schema.NotSupported)
	assertRefused(t, plan, "", "machineType", schema.NotSupported)
	assertRefused(t, plan, `{"machineType":"m6i.xlarge","additionalWorkerNodePools":[{"name":"a"}]}`,
		"additionalWorkerNodePools[0].machineType", schema.NotSupported)
	for _, want := range []string{"plan aws: machineType", `machineImage: "gardenlinux"`, `volumeType: "gp3"`} {
		require.ErrorContains(t, registry.Current().CheckPlans(), want)
	}
	assert.Equal(t, "1.36.5", specOf(t, before.Plans[0], "").KubernetesVersion, "a snapshot in use does not change")
	assert.Equal(t, "1.36.5", specOf(t, registry.Current().Plans[2], "").KubernetesVersion, "other profiles are kept")
}

func TestUnavailableMachineTypes(t *testing.T) {
	profiles := sampleProfiles()
	zones := profiles["aws"].Regions[0].Zones
	for i := range zones {
		zones[i].UnavailableMachineTypes = []string{"c7i.xlarge"}
	}
	zones[0].UnavailableMachineTypes = []string{"c7i.xlarge", "m6i.xlarge"}
	plan := registryOf(t, Builtin, profiles).Current().Plans[0]
	assert.Equal(t, []string{"eu-central-1b", "eu-central-1c"}, specOf(t, plan, `{"machineType":"m6i.xlarge"}`).Zones)
	assert.ErrorContains(t, refusal(t, plan, `{"machineType":"m6i.xlarge","zones":["eu-central-1a"]}`),
		"is not offered in eu-central-1a")
	assert.ErrorContains(t, refusal(t, plan, `{"machineType":"c7i.xlarge"}`), "is not offered in eu-central-1;")
	assertRefused(t, plan, `{"zones":["eu-central-1a"],"additionalWorkerNodePools":[{"name":"a","machineType":"m6i.xlarge"}]}`,
		"additionalWorkerNodePools[0].machineType", schema.NotSupported)
}

func TestALargeProfileIsPublishedSmallAndCheckedWhole(t *testing.T) {
	for _, count := range []int{900, 3000} {
		profiles := sampleProfiles()
		for i := range count {
			machine := gardener.MachineType{Name: fmt.Sprintf("family%d.24xlarge", i)}
			profiles["aws"].MachineTypes = append(profiles["aws"].MachineTypes, machine)
		}
		plan := registryOf(t, planWith(minimalDefaults), profiles).Current().Plans[0]
		suitsCloudController(t, plan)
		var published struct {
			Properties map[string]struct{ Enum []string }
		}
		require.NoError(t, json.Unmarshal(plan.CreateSchema.Published(), &published))
		assert.Equal(t, count == 900, len(published.Properties["machineType"].Enum) > 0, "long enums are dropped only if dropping their display names is not enough")
		assert.Len(t, published.Properties["region"].Enum, 3)
		assert.Equal(t, "family899.24xlarge", specOf(t, plan, `{"machineType":"family899.24xlarge"}`).MainPool.MachineType)
		assert.ErrorContains(t, refusal(t, plan, `{"machineType":"family899.24xlarg"}`), `did you mean "family899.24xlarge"?`)
	}
}

func TestPublishedSchemasSuitCloudController(t *testing.T) {
	for _, plan := range append(registryOf(t, Builtin+egress, sampleProfiles()).Current().Plans, firstPlan(t, configurable)) {
		suitsCloudController(t, plan)
		assert.NotContains(t, string(plan.UpdateSchema.Published()), `"default":`)
		assert.NotContains(t, plan.UpdateSchema.Properties, "region")
	}
}

// suitsCloudController relies on draft-04's own schema, which the validator has built in, to refuse
// an empty required and boolean subschemas.
func suitsCloudController(t *testing.T, plan *ResolvedPlan) {
	t.Helper()
	const draft04 = "http://json-schema.org/draft-04/schema#"
	meta, err := jsonschema.NewCompiler().Compile(draft04)
	require.NoError(t, err)
	require.Error(t, meta.Validate(map[string]any{"required": []any{}}))
	require.Error(t, meta.Validate(map[string]any{"items": true}))
	for _, document := range []*schema.Document{plan.CreateSchema, plan.UpdateSchema, plan.BindSchema} {
		var published map[string]any
		require.NoError(t, json.Unmarshal(document.Published(), &published))
		require.NoError(t, meta.Validate(published))
		assert.Equal(t, draft04, published["$schema"])
		assert.Equal(t, true, published["_show_form_view"])
		assert.Less(t, len(document.Published()), 64<<10)
		assert.NotContains(t, string(document.Published()), `"$ref"`)
	}
}
