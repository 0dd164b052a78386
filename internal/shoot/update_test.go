package shoot_test

import (
	"cmp"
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
	"github.com/trellis-broker/trellis/internal/testenv"
)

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
			object, _ := inner.(map[string]any)
			if object["name"] != nil {
				key = object["name"]
			} else if object["type"] != nil {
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

// changedPaths returns the sorted paths whose values differ between two flattened documents.
func changedPaths(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	unchanged := func(path string) bool { return before[path] == after[path] }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), unchanged)
}

// drawParameters draws values for a few of the parameters that the plan lets an update change.
func drawParameters(t *rapid.T, plan *catalog.ResolvedPlan, label string, nulls bool) catalog.Values {
	values := catalog.Values{}
	names := rapid.SliceOfNDistinct(rapid.SampledFrom(plan.UpdateSchema.Order), 1, 5, rapid.ID)
	for _, name := range names.Draw(t, label) {
		choices := parameterCases[name].values
		if len(choices) == 0 {
			continue // TestEveryParameterHasATestCase reports it
		}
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
	aws := builtinPlans(t)["aws"]
	changes := 0
	testenv.Property(t, func(t *rapid.T) {
		initial := catalog.Values{
			"region":            []byte(`"us-east-1"`),
			"zones":             []byte(`["us-east-1a"]`),
			"kubernetesVersion": []byte(`"1.34"`),
		}
		maps.Copy(initial, drawParameters(t, aws, "created with", false))
		config, err := aws.Create("i", marshal(t, initial), model.Context{})
		require.NoError(t, err)
		made, err := shoot.Render(instance, config)
		require.NoError(t, err)
		made.ResourceVersion = "7"
		made.Status.LastOperation = &gardener.LastOperation{State: gardener.LastOperationStateSucceeded}
		operations := rapid.SliceOfDistinct(rapid.SampledFrom(drifts), rapid.ID).Draw(t, "drift")
		drift, err := jsonpatch.DecodePatch([]byte("[" + strings.Join(operations, ",") + "]"))
		require.NoError(t, err)
		stored, err := drift.Apply(marshal(t, made))
		require.NoError(t, err)

		request := drawParameters(t, aws, "updated with", true)
		change := catalog.Change{InstanceID: "i", From: aws, Current: config, Revision: aws.Revision, Patch: marshal(t, request)}
		desired, mask, err := aws.Update(change)
		if err != nil {
			t.Skip(err) // such as a lower version
		}
		var live gardener.Shoot
		require.NoError(t, json.Unmarshal(stored, &live))
		updated, err := shoot.Update(&live, instance, desired, mask)
		require.NoError(t, err)
		patch, err := shoot.Patch(stored, &live, updated)
		require.NoError(t, err)
		assert.Equal(t, "7", flat(t, patch)[".metadata.resourceVersion"], "the patch is locked to what was read")
		result, err := jsonpatch.MergePatch(stored, patch)
		require.NoError(t, err)

		var allowed []string
		for name := range request {
			allowed = append(allowed, cmp.Or(parameterCases[name].paths, "^$"))
		}
		mayChange := regexp.MustCompile(cmp.Or(strings.Join(allowed, "|"), "^$"))
		before, after := flat(t, stored), flat(t, result)
		for _, path := range changedPaths(before, after) {
			changes++
			assert.True(t, mayChange.MatchString(path), "%s went from %q to %q", path, before[path], after[path])
		}
		var arrived gardener.Shoot
		require.NoError(t, json.Unmarshal(result, &arrived))
		assert.Equal(t, flat(t, marshal(t, updated)), flat(t, marshal(t, arrived)), "the patch does all that was meant")
	})
	assert.Greater(t, changes, 100, "the cases must really change Shoots")
}

func TestEachProviderRefusesToChangeAZonesNetworksOrToOverfillTheRange(t *testing.T) {
	zones := []model.Field{model.FieldZones}
	for _, provider := range shoot.Providers() {
		config, err := builtinPlans(t)[provider].Create("i", nil, model.Context{})
		require.NoError(t, err)
		live, err := shoot.Render(instance, config)
		require.NoError(t, err)

		moved := config
		moved.Spec.Networks.Nodes = "10.180.0.0/16"
		_, err = shoot.Update(live, instance, moved, zones)
		assert.Equal(t, shoot.Irreversible, codeOf(t, err), provider)

		for len(config.Spec.Zones) <= shoot.MaxZones(provider) {
			config.Spec.Zones = append(config.Spec.Zones, fmt.Sprint(10+len(config.Spec.Zones)))
		}
		_, err = shoot.Update(live, instance, config, zones)
		assert.Equal(t, shoot.NoRoomForZone, codeOf(t, err), provider)
	}
}
