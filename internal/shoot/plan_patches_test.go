package shoot_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
)

// somePatches overlap with each other and with what Trellis renders, in every way that merging has. # is a number.
var somePatches = []string{
	`patch: {metadata: {labels: {a: "v#"}}}`,
	`patch: {metadata: {labels: {a: null, b: "v#"}, annotations: {text: "${parameters.text}"}}}`,
	`patch: {spec: {purpose: testing}}`,
	`patch: {spec: {purpose: null}}`,
	`patch: {spec: {kubernetes: {kubelet: {maxPods: 10#, kubeReserved: {cpu: "#000m"}}}}}`,
	`patch: {spec: {kubernetes: {kubelet: {kubeReserved: null, podPidsLimit: 20#}}}}`,
	`patch: {spec: {kubernetes: {kubelet: null}}}`,
	`patch: {spec: {kubernetes: {kubelet: {}}}}`,
	`patch: {spec: {maintenance: {autoUpdate: {machineImageVersion: false}}}}`,
	`patch: {spec: {tolerations: [{key: "k#"}]}}`,
	`patch: {spec: {extensions: [{type: "e#", providerConfig: {a: {b: #}, list: [{name: "n#", v: #}]}}]}}`,
	`patch: {spec: {extensions: [{type: e1, disabled: true, providerConfig: {a: #, list: [#]}}]}}`,
	`patch: {spec: {extensions: [{type: shoot-networking-filter, disabled: true, providerConfig: {egressFilter: {a: #}}}]}}`,
	`patch: {spec: {provider: {controlPlaneConfig: {kind: null, storage: {a: "${parameters.text}"}}}}}`,
	`patch: {spec: {provider: {infrastructureConfig: {networks: {zones: [{name: eu-central-1b, elasticIPAllocationID: "eip-#"}]}}}}}`,
	`patch: {spec: {provider: {workers: [{name: cpu-worker-0, maximum: 3#}, {name: "extra#", machine: {type: x}, maximum: #}]}}}`,
	`eachWorker: {maxSurge: #, labels: {pool: "${pool.name}"}}`,
	`eachWorker: {volume: {size: "9#Gi", encrypted: true}}`,
	`eachWorker: {volume: null}`,
	`eachWorker: {labels: null, taints: [{key: "t#", effect: NoSchedule}]}`,
	`if: pool.autoScalerMax > 5, eachWorker: {cri: {name: containerd, containerRuntimes: [{type: "r#"}]}}`,
	`if: parameters.autoScalerMax > 10, patch: {metadata: {labels: {size: big}}}`,
}

var someUpdates = []string{
	`{"autoScalerMax":5}`, `{"autoScalerMax":15}`, `{"volumeSizeGi":120}`, `{"text":"other"}`, `{"ingressFiltering":true}`,
	`{"additionalWorkerNodePools":[]}`, `{"additionalWorkerNodePools":[{"name":"a","labels":{"own":"1"}}]}`,
	`{"additionalWorkerNodePools":[{"name":"a","autoScalerMax":4},{"name":"b","taints":[{"key":"own","effect":"NoExecute"}]}]}`,
}

func patchedPlan(t require.TestingT, patches ...string) *catalog.ResolvedPlan {
	file, err := catalog.Parse("catalog", fmt.Appendf(nil, `services:
- {id: s, name: s, description: s, plans: [{id: p, name: p, description: p, provider: aws, cloudProfile: aws,
   account: {credentialsBinding: aws}, defaults: {region: eu-central-1, machineType: m6i.large},
   extensions: [{type: shoot-networking-filter, enabled: true}],
   parameters: {text: {schema: {type: string}, default: text}}, shoot: [%s]}]}`, strings.Join(patches, ", ")))
	require.NoError(t, err)
	registry, err := catalog.NewRegistry(file, catalog.Profiles{"aws": &landscape.CloudProfiles()[0].Spec})
	require.NoError(t, err)
	return registry.Current().Plans[0]
}

func drawPlan(t *rapid.T) *catalog.ResolvedPlan {
	patch := rapid.Custom(func(t *rapid.T) string {
		number := fmt.Sprint(rapid.IntRange(1, 2).Draw(t, "number"))
		return "{" + strings.ReplaceAll(rapid.SampledFrom(somePatches).Draw(t, "patch"), "#", number) + "}"
	})
	return patchedPlan(t, rapid.SliceOfN(patch, 0, 7).Draw(t, "patches")...)
}

// patchedRuntime is an instance with its Shoot.
type patchedRuntime struct {
	instance model.Instance
	live     *gardener.Shoot
}

func newRuntime(t require.TestingT, plan *catalog.ResolvedPlan, parameters string) *patchedRuntime {
	c := &patchedRuntime{instance: *instance}
	var err error
	c.instance.Config, err = plan.Create(instance.ID, json.RawMessage(parameters), model.Context{})
	require.NoError(t, err)
	c.live, err = shoot.Render(&c.instance, c.instance.Config)
	require.NoError(t, err)
	return c
}

func (c *patchedRuntime) write(t require.TestingT, config model.Config, mask []model.Field) {
	var err error
	c.live, err = shoot.Update(c.live, &c.instance, config, mask)
	require.NoError(t, err)
}

func (c *patchedRuntime) update(t require.TestingT, plan *catalog.ResolvedPlan, parameters string) {
	config, mask, err := plan.Update(catalog.Change{
		InstanceID: instance.ID, From: plan, Current: c.instance.Config, Revision: plan.Revision, Patch: json.RawMessage(parameters),
	})
	require.NoError(t, err)
	c.write(t, config, mask)
	c.instance.Config = config
}

// addOthersFields adds what someone else has set, and no patch names.
func addOthersFields(live *gardener.Shoot) {
	live.Labels["theirs"] = "kept"
	live.Spec.Provider.Workers[0].Sysctls = map[string]string{"theirs": "kept"}
	live.Spec.Extensions = append(live.Spec.Extensions, gardener.Extension{Type: "theirs"})
}

func TestGoingFromAnyPatchesToAnyOthersGivesTheShootOfANewRequest(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		plan := drawPlan(t)
		c := newRuntime(t, plan, rapid.SampledFrom(someUpdates).Draw(t, "parameters"))
		addOthersFields(c.live)
		for range 2 {
			c.update(t, plan, rapid.SampledFrom(someUpdates).Draw(t, "update"))
			mask := []model.Field{}
			if rapid.Bool().Draw(t, "a rollout fails first") {
				failed := drawPlan(t).Compare(instance.ID, c.instance.Config)
				c.write(t, failed.Config, failed.Fields)
				mask = failed.Fields
			}
			plan = drawPlan(t)
			gap := plan.Compare(instance.ID, c.instance.Config)
			require.Empty(t, gap.Obstacle)
			c.write(t, gap.Config, append(mask, gap.Fields...))
			c.instance.Config = gap.Config

			fresh := newRuntime(t, plan, string(c.instance.Parameters)).live
			addOthersFields(fresh)
			changes, err := json.Marshal(shoot.Diff(c.live, fresh))
			require.NoError(t, err)
			require.Equal(t, "null", string(changes))
			require.Empty(t, shoot.Drift(c.live, &c.instance))
		}
	})
}

func TestNoParametersTextBecomesStructure(t *testing.T) {
	plan := patchedPlan(t, `{patch: {metadata: {annotations: {whole: "${parameters.text}", part: "<${parameters.text}>"}},
		spec: {provider: {controlPlaneConfig: {list: ["${parameters.text}"]}}}}}`)
	plain := newRuntime(t, plan, "").live
	pieces := []string{`"`, `'`, `\`, "\n", "{", "}", "[", "]", ":", ",", " ", "#", "- ", "${", "${region}", "$${", "null", "true", "1", "spec", "*a", "&a", "!!map"}
	testenv.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(pieces), rapid.String()), 1, 8).Draw(t, "text"), "")
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		got := newRuntime(t, plan, `{"text":`+string(quoted)+`}`).live

		want := plain.DeepCopy()
		want.Annotations["whole"], want.Annotations["part"] = text, "<"+text+">"
		config := strings.Replace(string(plain.Spec.Provider.ControlPlaneConfig.Raw), `"text"`, string(quoted), 1)
		want.Spec.Provider.ControlPlaneConfig = &runtime.RawExtension{Raw: []byte(config)}
		require.Empty(t, shoot.Diff(want, got))
	})
}

func TestAPatchedValueThatWasChangedByHandIsDriftAndOnlyARepairSetsItBack(t *testing.T) {
	plan := patchedPlan(t, `{patch: {metadata: {labels: {a: ours, b: "${parameters.text}"}}}}`)
	c := newRuntime(t, plan, "")
	c.live.Labels["a"] = "theirs"
	c.update(t, plan, `{"text":"new"}`)
	assert.Equal(t, []string{"theirs", "new"}, []string{c.live.Labels["a"], c.live.Labels["b"]})

	drift := shoot.Drift(c.live, &c.instance)
	require.Len(t, drift, 1)
	c.write(t, c.instance.Config, []model.Field{drift[0].Field})
	assert.Equal(t, "ours", c.live.Labels["a"])
}

func TestAZoneCanBeAddedBesideSubnetsThatAPatchLaysOut(t *testing.T) {
	plan := patchedPlan(t, `{patch: {spec: {provider: {infrastructureConfig: {networks: {zones:
		"${zones.transformList(i, z, {'name': z, 'workers': cidrSubnet(parameters.networking.nodes, 4, 4 * i)})}"}}}}}}`)
	c := newRuntime(t, plan, `{"zones":["eu-central-1b"]}`)
	require.Empty(t, shoot.Drift(c.live, &c.instance))
	const both = `{"zones":["eu-central-1b","eu-central-1a"]}`
	c.update(t, plan, both)
	assert.Empty(t, shoot.Diff(c.live, newRuntime(t, plan, both).live))
	assert.Contains(t, string(c.live.Spec.Provider.InfrastructureConfig.Raw), `"workers":"10.250.64.0/20"`)
}

func TestEachZoneCanSurgeByOneNode(t *testing.T) {
	plan := patchedPlan(t)
	c := newRuntime(t, plan, `{"zones":["eu-central-1a","eu-central-1b"],"additionalWorkerNodePools":[{"name":"a"},{"name":"b","haZones":false}]}`)
	surges := func() (all []string) {
		for _, worker := range c.live.Spec.Provider.Workers {
			all = append(all, worker.MaxSurge.String())
		}
		return all
	}
	assert.Equal(t, []string{"2", "2", "<nil>"}, surges())
	c.update(t, plan, `{"zones":["eu-central-1a","eu-central-1b","eu-central-1c"]}`)
	assert.Equal(t, []string{"3", "3", "<nil>"}, surges())
}

func TestAKeyThatAWebhookAddsToAnExtensionsConfigIsNoDrift(t *testing.T) {
	plan := builtinPlans(t, func(plan *catalog.Plan) { plan.Extensions[1].ProviderConfig = json.RawMessage(`{"ours":{"a":1}}`) })["aws"]
	c := newRuntime(t, plan, `{"accessControlList":{"allowedCIDRs":["10.0.0.0/8"]}}`)
	for _, extension := range c.live.Spec.Extensions {
		if config := extension.ProviderConfig; config != nil {
			config.Raw = []byte(`{"theirs":true,` + string(config.Raw[1:]))
		}
	}
	assert.Empty(t, shoot.Drift(c.live, &c.instance))
	for _, extension := range c.live.Spec.Extensions {
		if config := extension.ProviderConfig; config != nil {
			config.Raw = []byte(`{"theirs":true}`)
		}
	}
	assert.Len(t, shoot.Drift(c.live, &c.instance), 2)
}

func TestWhichPatchesReplaceNodes(t *testing.T) {
	before := newRuntime(t, patchedPlan(t), "").live
	for patch, replaces := range map[string]bool{
		`{patch: {spec: {kubernetes: {kubelet: {podPidsLimit: 4096}}}}}`:        false,
		`{patch: {spec: {kubernetes: {kubelet: {kubeReserved: {cpu: 100m}}}}}}`: true,
		`{patch: {spec: {systemComponents: {nodeLocalDNS: {enabled: true}}}}}`:  true,
		`{eachWorker: {labels: {a: b}}}`:                                        false,
		`{eachWorker: {providerConfig: {volume: {iops: 3000}}}}`:                true,
	} {
		assert.Equal(t, replaces, len(shoot.Replacements(before, newRuntime(t, patchedPlan(t, patch), "").live)) > 0, patch)
	}
}

func (c *patchedRuntime) apply(t require.TestingT, plan *catalog.ResolvedPlan) catalog.Gap {
	gap := plan.Compare(instance.ID, c.instance.Config)
	require.Empty(t, gap.Obstacle)
	c.write(t, gap.Config, gap.Fields)
	c.instance.Config = gap.Config
	return gap
}

func TestNetworksStayAsTheyAreWhenTheirPatchChanges(t *testing.T) {
	c := newRuntime(t, patchedPlan(t, `{patch: {spec: {provider: {infrastructureConfig: {networks: {zones:
		[{name: eu-central-1b, workers: 10.250.0.0/20}]}}}}}}`), `{"zones":["eu-central-1b"]}`)
	before := string(c.live.Spec.Provider.InfrastructureConfig.Raw)
	today := patchedPlan(t, `{patch: {spec: {purpose: testing, provider: {infrastructureConfig: {networks: {vpc: {id: a, cidr: null}}}}}}}`)
	assert.Len(t, c.apply(t, today).LeftAlone, 3)
	assert.JSONEq(t, before, string(c.live.Spec.Provider.InfrastructureConfig.Raw))
	assert.Empty(t, shoot.Drift(c.live, &c.instance))

	c.update(t, today, `{"zones":["eu-central-1b","eu-central-1a"]}`)
	assert.Contains(t, string(c.live.Spec.Provider.InfrastructureConfig.Raw), `"workers":"10.250.0.0/20"`)
	assert.Len(t, c.live.Spec.Provider.Workers[0].Zones, 2)
}

func TestAPatchedImageDoesNotKeepTheVersionOfTheOldOne(t *testing.T) {
	c := newRuntime(t, patchedPlan(t), "")
	c.live.Spec.Provider.Workers[0].Machine.Image.Version = new("1877.8.0") // as Gardener defaults it
	c.apply(t, patchedPlan(t, `{eachWorker: {machine: {image: {name: ubuntu}}}}`))
	assert.Equal(t, &gardener.ShootMachineImage{Name: "ubuntu"}, c.live.Spec.Provider.Workers[0].Machine.Image)
}

func TestARepairTakesBackAPlanThatFailedToApply(t *testing.T) {
	c := newRuntime(t, builtinPlans(t)["aws"], "")
	before := c.live
	gap := builtinPlans(t, func(plan *catalog.Plan) {
		plan.VolumeType, plan.MachineImage = "gp2", "ubuntu"
		plan.Extensions = append(plan.Extensions, catalog.Extension{Type: "new", Enabled: true})
		plan.Shoot = []catalog.ShootPatch{{Patch: json.RawMessage(`{"metadata":{"labels":{"a":"b"}}}`)}}
	})["aws"].Compare(instance.ID, c.instance.Config)
	c.instance.MarkDirty(gap.Fields)
	c.write(t, gap.Config, gap.Fields)
	require.Len(t, shoot.Diff(before, c.live), 4)

	var fields []model.Field
	for _, drift := range shoot.Drift(c.live, &c.instance) {
		fields = append(fields, drift.Field)
	}
	c.write(t, c.instance.Config, fields)
	assert.Empty(t, shoot.Diff(before, c.live))
}
