package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// planOn returns the first plan of a catalog, on a garden whose profile for AWS has been edited.
func planOn(t *testing.T, text string, edit func(*gardener.CloudProfileSpec)) *ResolvedPlan {
	t.Helper()
	profiles := sampleProfiles()
	profiles["aws"] = profiles["aws"].DeepCopy()
	edit(profiles["aws"])
	return registryOf(t, text, profiles).Current().Plans[0]
}

func TestAFullVersionThatTheCustomerPinsIsNotUpdatedByGardener(t *testing.T) {
	plan := planOf(t)
	for parameters, want := range map[string][2]bool{
		``: {true, true},
		`{"kubernetesVersion":"1.35","machineImageVersion":"1877.6"}`: {true, true},
		`{"machineImageVersion":"1877.6.0"}`:                          {true, false},
		`{"kubernetesVersion":"1.35.3"}`:                              {false, true},
	} {
		switches := shootOf(t, plan, parameters).Spec.Maintenance.AutoUpdate
		assert.Equal(t, want, [2]bool{switches.KubernetesVersion, *switches.MachineImageVersion}, parameters)
	}
	spec, mask := updated(t, changeOf(t, plan, `{"machineImageVersion":"1877.6.0"}`, `{"machineImageVersion":null}`))
	assert.False(t, spec.ImagePinned)
	assert.Contains(t, mask, model.FieldImagePin)
	assert.NotContains(t, mask, model.FieldKubernetesPin)
}

func TestEachHopOfAnUpgradeTakesAPatchFromTheProfile(t *testing.T) {
	plan := planOn(t, planWith(minimalDefaults, `kubernetesVersions: ["1.33", "1.36"]`), func(profile *gardener.CloudProfileSpec) {
		for i, version := range profile.Kubernetes.Versions {
			if version.Version == "1.34.7" {
				profile.Kubernetes.Versions[i].Classification = new(gardener.ClassificationDeprecated) //nolint:staticcheck // the sample profiles use this field
			}
		}
	})
	change := changeOf(t, plan, `{"kubernetesVersion":"1.33"}`, `{"kubernetesVersion":"1.36"}`)
	spec, _ := updated(t, change)
	assert.Equal(t, []string{"1.34.7", "1.35.4"}, spec.UpgradePath)
	spec, _ = plan.Upgrade(change.Current.Spec, model.Upgrade{ToKubernetes: "1.36.5"})
	assert.Equal(t, []string{"1.34.7", "1.35.4"}, spec.UpgradePath)
}

func TestAPlanWithoutAVolumeTypeTakesAUsableOne(t *testing.T) {
	plan := planOn(t, strings.Replace(planWith(minimalDefaults), "volumeType: gp3", "free: true", 1), func(profile *gardener.CloudProfileSpec) {
		profile.VolumeTypes = []gardener.VolumeType{
			{Name: "gone", Class: "standard", Usable: new(false)}, {Name: "io1", Class: "standard"},
			{Name: "dear", Class: "premium"}, {Name: "gp3", Class: "standard", MinSize: new(resource.MustParse("60Gi"))},
		}
	})
	assert.Equal(t, &gardener.Volume{Type: new("gp3"), VolumeSize: "80Gi"}, shootOf(t, plan, "").Spec.Provider.Workers[0].Volume)
	assertRefused(t, plan, `{"volumeSizeGi":55}`, "volumeSizeGi", schema.Invalid)
}

func TestZonesThatFitAreChosen(t *testing.T) {
	plan := planOn(t, planWith(minimalDefaults, "zoneCount: 2"), func(profile *gardener.CloudProfileSpec) {
		profile.Regions[0].Zones = []gardener.AvailabilityZone{
			{Name: "a", UnavailableMachineTypes: []string{"c7i.xlarge"}},
			{Name: "b", UnavailableVolumeTypes: []string{"gp3"}},
			{Name: "c", UnavailableMachineTypes: []string{"c7i.xlarge", "m6i.xlarge"}},
			{Name: "d", UnavailableMachineTypes: []string{"c7i.xlarge"}},
			{Name: "e"},
		}
	})
	for id := range 20 {
		instance := &model.Instance{ID: fmt.Sprint(id)}
		rendered, err := plan.Render(instance, json.RawMessage(`{"additionalWorkerNodePools":[
			{"name":"wide","machineType":"m6i.xlarge"},{"name":"one","machineType":"c7i.xlarge","haZones":false}]}`), model.Context{})
		require.NoError(t, err)
		workers := rendered.Spec.Provider.Workers
		assert.Subset(t, []string{"a", "d", "e"}, workers[0].Zones)
		assert.Len(t, workers[0].Zones, 2)
		assert.Equal(t, []string{"e"}, workers[2].Zones)
	}
	assertRefused(t, plan, `{"zones":["a","b"]}`, "zones", schema.NotSupported)
}

func TestAPoolGetsAnImageVersionThatHasItsArchitecture(t *testing.T) {
	withARM := func(versions ...string) *ResolvedPlan {
		return planOn(t, planWith(minimalDefaults), func(profile *gardener.CloudProfileSpec) {
			profile.MachineTypes = append(profile.MachineTypes, gardener.MachineType{Name: "m7g.large", Architecture: new("arm64")})
			for i, version := range profile.MachineImages[0].Versions {
				if slices.Contains(versions, version.Version) {
					profile.MachineImages[0].Versions[i].Architectures = []string{"amd64", "arm64"}
				}
			}
		})
	}
	const parameters = `{"machineImageVersion":"1877.8.0","additionalWorkerNodePools":[{"name":"arm","machineType":"m7g.large"}]}`
	workers := shootOf(t, withARM("1877.6.0"), parameters).Spec.Provider.Workers
	assert.Equal(t, "1877.8.0", *workers[0].Machine.Image.Version)
	assert.Equal(t, "1877.6.0", *workers[1].Machine.Image.Version)
	assertRefused(t, withARM(), parameters, "additionalWorkerNodePools[0].machineType", schema.NotSupported)
}

func TestMoreNodesThanTheNodeRangeOrTheProfileHoldsAreRefused(t *testing.T) {
	const request = `{"networking":{"nodes":"10.250.0.0/23"},"autoScalerMin":%d,"autoScalerMax":300}`
	assertRefused(t, planOf(t), fmt.Sprintf(request, 300), "autoScalerMin", schema.Conflict)
	specOf(t, planOf(t), fmt.Sprintf(request, 170))

	limited := planOn(t, planWith(minimalDefaults), func(profile *gardener.CloudProfileSpec) {
		profile.Limits = &gardener.Limits{MaxNodesTotal: new(int32(100))}
	})
	assertRefused(t, limited, fmt.Sprintf(request, 170), "autoScalerMin", schema.Conflict)
}

func TestAnUpdateIsJudgedOnlyByWhatItChanges(t *testing.T) {
	const (
		extensions = "extensions: [{type: a, enabled: true, switchable: true}, {type: b, enabled: true, switchable: true}]"
		old        = `{"name":"old","machineType":"c7i.xlarge","autoScalerMax":200}`
		before     = `{"extensions":{"a":{"enabled":false}},"additionalWorkerNodePools":[` + old + `]}`
	)
	yesterday := planOf(t, extensions)
	today := planOn(t, planWith(minimalDefaults, "limits: {maxNodes: 50}", "extensions: [{type: b, enabled: true, switchable: true}]"),
		func(profile *gardener.CloudProfileSpec) {
			profile.MachineTypes = slices.DeleteFunc(profile.MachineTypes, func(m gardener.MachineType) bool { return m.Name == "c7i.xlarge" })
			profile.Regions[0].Zones[0].UnavailableMachineTypes = []string{"c7i.xlarge"}
			profile.Regions[0].Zones[0].UnavailableVolumeTypes = []string{"gp3"}
		})
	spec, _ := updated(t, later(t, yesterday, today, before, `{"additionalWorkerNodePools":[{"name":"new"},`+old+`]}`))
	assert.Equal(t, "amd64", spec.Pools[1].Architecture)
	updated(t, later(t, yesterday, today, before, `{"extensions":{"b":{"enabled":false}}}`))

	twin := strings.Replace(old, "old", "twin", 1)
	refused := refusedUpdate(t, today, later(t, yesterday, today, before, `{"additionalWorkerNodePools":[`+twin+`,`+old+`]}`))
	assert.Equal(t, map[string]schema.Code{
		"additionalWorkerNodePools[0].machineType": schema.NotSupported, "additionalWorkerNodePools[0].autoScalerMax": schema.Invalid,
	}, problemCodes(refused))
}

func TestTheAccessControlListsLimitCountsTheEgressRanges(t *testing.T) {
	ranges := func(n int) string {
		cidrs := make([]string, n)
		for i := range cidrs {
			cidrs[i] = fmt.Sprintf("10.0.%d.0/24", i)
		}
		return `{"accessControlList":{"allowedCIDRs":` + string(encode(cidrs)) + `}}`
	}
	plan := firstPlan(t, egress+planWith(minimalDefaults))
	assert.Len(t, specOf(t, plan, ranges(49)).AllowedCIDRs, 50)
	assertRefused(t, plan, ranges(50), "accessControlList.allowedCIDRs", schema.Invalid)
	specOf(t, firstPlan(t, egress+planWith(minimalDefaults, "limits: {maxAllowedCIDRs: 100}")), ranges(99))
}

func TestAScheduleThatNeverFiresIsRefused(t *testing.T) {
	assertRefused(t, planOf(t), `{"hibernationSchedules":[{"start":"0 0 30 2 *"}]}`, "hibernationSchedules[0].start", schema.Invalid)
}
