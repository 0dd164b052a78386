package shoot_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"pgregory.net/rapid"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
)

// reach says, apart from the code under test, which parts of a Shoot each parameter may change.
var reach = map[string]struct {
	values []string
	paths  string
}{
	"name":                 {[]string{`"a"`, `"b"`}, `annotations\.trellis-broker.github.io/name`},
	"machineType":          {[]string{`"m6i.xlarge"`, `"c7i.xlarge"`}, `workers\.cpu-worker-0\.machine\.(type|architecture)`},
	"autoScalerMin":        {[]string{"1", "4"}, `workers\.cpu-worker-0\.minimum`},
	"autoScalerMax":        {[]string{"6", "40"}, `workers\.cpu-worker-0\.maximum`},
	"volumeSizeGi":         {[]string{"60", "200"}, `workers\.(cpu-worker-0|p\d)\.volume\.size`},
	"kubernetesVersion":    {[]string{`"1.35"`, `"1.36"`}, `spec\.kubernetes\.version`},
	"machineImageVersion":  {[]string{`"1877.8.0"`}, `workers\.(cpu-worker-0|p\d)\.machine\.image\.version`},
	"highAvailability":     {[]string{`"node"`}, `controlPlane\.highAvailability`},
	"maintenanceWindow":    {[]string{`{"begin":"01:00","end":"02:00"}`}, `maintenance\.timeWindow`},
	"administrators":       {[]string{`["a"]`, `[]`}, `^$`},
	"deletionProtection":   {[]string{"true"}, `^$`},
	"oidc":                 {[]string{`{"clientID":"c","issuerURL":"https://issuer.example"}`}, `kubeAPIServer\.structuredAuthentication`},
	"accessControlList":    {[]string{`{"allowedCIDRs":["198.51.100.0/24"]}`, `{"allowedCIDRs":[]}`}, `extensions\.acl\.`},
	"ingressFiltering":     {[]string{"true", "false"}, `shoot-networking-filter\.providerConfig\.egressFilter\.blackholingEnabled`},
	"extensions":           {[]string{`{"shoot-dns-service":{"enabled":true}}`, `{"shoot-dns-service":{"enabled":false}}`}, `shoot-dns-service\.disabled`},
	"hibernated":           {[]string{"true", "false"}, `hibernation\.enabled`},
	"hibernationSchedules": {[]string{`[{"start":"0 20 * * *"}]`, `[]`}, `hibernation\.schedules`},
	"zones": {
		[]string{`["us-east-1a","us-east-1b"]`, `["us-east-1a","us-east-1b","us-east-1f"]`},
		`workers\.(cpu-worker-0|p\d)\.zones|infrastructureConfig\.networks\.zones\.us-east-1[^a]`,
	},
	"additionalWorkerNodePools": {
		[]string{`[]`, `[{"name":"p1","labels":{"a":"b"}}]`, `[{"name":"p2","haZones":false},{"name":"p1","autoScalerMax":8}]`},
		`workers\.p\d\.|annotations\.trellis-broker.github.io/pools`,
	},
}

// drifts are what maintenance, people and a newer Gardener do to a Shoot.
var drifts = []string{
	`{"op":"replace","path":"/spec/kubernetes/version","value":"1.36.9"}`,
	`{"op":"add","path":"/spec/provider/workers/0/machine/image/version","value":"1999.0.0"}`,
	`{"op":"replace","path":"/spec/provider/workers/0/maximum","value":77}`,
	`{"op":"replace","path":"/spec/provider/workers/0/machine/type","value":"by.hand"}`,
	`{"op":"add","path":"/spec/provider/workers/0/maxSurge","value":2}`,
	`{"op":"add","path":"/spec/provider/workers/0/fromTheFuture","value":{"a":1}}`,
	`{"op":"add","path":"/spec/provider/workers/-","value":{"name":"by-hand","machine":{"type":"x"},"minimum":1,"maximum":1,"novel":true,"volume":{"size":"1Gi"}}}`,
	`{"op":"add","path":"/spec/provider/infrastructureConfig/networks/zones/0/elasticIPAllocationID","value":"eip"}`,
	`{"op":"replace","path":"/spec/extensions/0/disabled","value":true}`,
	`{"op":"add","path":"/spec/extensions/0/providerConfig","value":{"egressFilter":{"staticFilterList":[{"network":"203.0.113.0/24"}]}}}`,
	`{"op":"replace","path":"/spec/extensions/2/disabled","value":false}`,
	`{"op":"add","path":"/spec/extensions/1/fromTheFuture","value":1}`,
	`{"op":"add","path":"/spec/hibernation","value":{"enabled":true,"schedules":[{"end":"0 7 * * *"}]}}`,
	`{"op":"add","path":"/spec/maintenance","value":{"confineSpecUpdateRollout":true,"timeWindow":{"begin":"040000+0000","end":"050000+0000"}}}`,
	`{"op":"add","path":"/spec/fromTheFuture","value":"x"}`,
	`{"op":"add","path":"/metadata/labels/theirs","value":"x"}`,
	`{"op":"replace","path":"/spec/purpose","value":"testing"}`,
}

func plans(t *testing.T) map[string]*catalog.ResolvedPlan {
	file, err := catalog.Parse("test", []byte(catalog.Builtin+"\negressRanges: [192.0.2.0/28]\n"))
	require.NoError(t, err)
	profiles := catalog.Profiles{}
	for _, profile := range landscape.CloudProfiles() {
		profiles[profile.Name] = &profile.Spec
	}
	shop, err := catalog.NewRegistry(file, profiles)
	require.NoError(t, err)
	offers := map[string]*catalog.ResolvedPlan{}
	for _, offer := range shop.Current().Plans {
		offers[offer.Name] = offer
	}
	return offers
}

// leaves flattens JSON to paths and values. Entries of a list go by their name or type, if they have one.
func leaves(into map[string]string, path string, value any) map[string]string {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			leaves(into, path+"."+key, inner)
		}
	case []any:
		for i, inner := range value {
			key := any(i)
			if object, is := inner.(map[string]any); is && object["name"] != nil {
				key = object["name"]
			} else if is && object["type"] != nil {
				key = object["type"]
			}
			leaves(into, fmt.Sprint(path, ".", key), inner)
		}
	default:
		into[path] = fmt.Sprint(value)
	}
	return into
}

func flat(t require.TestingT, encoded []byte) map[string]string {
	var value any
	require.NoError(t, json.Unmarshal(encoded, &value))
	return leaves(map[string]string{}, "", value)
}

func drawParameters(t *rapid.T, label string, nulls bool) catalog.Values {
	values := catalog.Values{}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(reach))), 1, 5, rapid.ID).Draw(t, label) {
		choices := reach[name].values
		if nulls {
			choices = append(slices.Clone(choices), "null")
		}
		values[name] = json.RawMessage(rapid.SampledFrom(choices).Draw(t, name))
	}
	return values
}

func marshal[T any](t require.TestingT, value T) []byte {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return encoded
}

func TestAnUpdateLeavesEveryFieldThatItDoesNotNameUnchanged(t *testing.T) {
	aws, instance, changes := plans(t)["aws"], &model.Instance{ID: "i", RuntimeID: "r", ShootName: "c1"}, 0
	testenv.Property(t, func(t *rapid.T) {
		initial := catalog.Values{"region": []byte(`"us-east-1"`), "zones": []byte(`["us-east-1a"]`), "kubernetesVersion": []byte(`"1.34"`)}
		maps.Copy(initial, drawParameters(t, "created with", false))
		config, err := aws.Create("i", marshal(t, initial), model.Context{})
		require.NoError(t, err)
		made, err := shoot.Render(instance, config)
		require.NoError(t, err)
		made.ResourceVersion, made.Status.LastOperation = "7", &gardener.LastOperation{State: gardener.LastOperationStateSucceeded}
		drift, err := jsonpatch.DecodePatch([]byte("[" + strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(drifts), rapid.ID).Draw(t, "drift"), ",") + "]"))
		require.NoError(t, err)
		stored, err := drift.Apply(marshal(t, made))
		require.NoError(t, err)

		request := drawParameters(t, "updated with", true)
		desired, named, err := aws.Update(catalog.Change{InstanceID: "i", From: aws, Current: config, Patch: marshal(t, request)})
		if err != nil {
			t.Skip(err) // such as a lower version
		}
		var live gardener.Shoot
		require.NoError(t, json.Unmarshal(stored, &live))
		updated, err := shoot.Update(&live, instance, desired, named)
		require.NoError(t, err)
		patch, err := shoot.Patch(stored, &live, updated)
		require.NoError(t, err)
		assert.Equal(t, "7", flat(t, patch)[".metadata.resourceVersion"], "the patch is locked to what was read")
		result, err := jsonpatch.MergePatch(stored, patch)
		require.NoError(t, err)

		var allowed []string
		for name := range request {
			allowed = append(allowed, reach[name].paths)
		}
		mayChange, before, after := regexp.MustCompile(strings.Join(allowed, "|")), flat(t, stored), flat(t, result)
		for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			if before[path] != after[path] {
				changes++
				assert.True(t, mayChange.MatchString(path), "%s went from %q to %q", path, before[path], after[path])
			}
		}
		var arrived gardener.Shoot
		require.NoError(t, json.Unmarshal(result, &arrived))
		assert.Equal(t, flat(t, marshal(t, updated)), flat(t, marshal(t, arrived)), "the patch does all that was meant")
	})
	assert.Greater(t, changes, 100, "the cases must really change Shoots")
}

func TestEachProviderRefusesToChangeAZonesNetworksOrToOverfillTheRange(t *testing.T) {
	instance, zones := &model.Instance{ShootName: "c1"}, []model.Field{model.FieldZones}
	for _, provider := range shoot.Providers() {
		config, err := plans(t)[provider].Create("i", nil, model.Context{})
		require.NoError(t, err)
		live, err := shoot.Render(instance, config)
		require.NoError(t, err)

		moved := config
		moved.Spec.Networks.Nodes = "10.180.0.0/16"
		_, err = shoot.Update(live, instance, moved, zones)
		assert.ErrorContains(t, err, "cannot be changed", provider)

		for len(config.Spec.Zones) <= shoot.MaxZones(provider) {
			config.Spec.Zones = append(config.Spec.Zones, fmt.Sprint(10+len(config.Spec.Zones)))
		}
		_, err = shoot.Update(live, instance, config, zones)
		assert.ErrorContains(t, err, "no room for zone", provider)
	}
}
