package catalog

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/internal/testenv/cost"
)

func TestEachParameterIsDeclaredOnceAndCompletely(t *testing.T) {
	seen := map[model.Field]bool{}
	for _, param := range builtin.parameters {
		assert.False(t, seen[param.field], "%s is declared twice", param.field)
		seen[param.field] = true
		complete := param.field != "" && param.title != "" && param.schema != nil && param.resolve != nil
		assert.True(t, complete, "the declaration of %q needs a field, a title, a schema and a resolve", param.field)
	}
}

func TestEachParameterSetsItsValueAndNoOther(t *testing.T) {
	plan := firstPlan(t, Builtin+egress)
	for given, change := range map[string]func(*model.Spec){
		`{"name":null,"oidc":{"list":[]},"highAvailability":"none","accessControlList":{"allowedCIDRs":[]}}`: func(s *model.Spec) {
			s.Name, s.Administrators, s.KubernetesVersion = "mine", []string{"ada"}, "1.36.5"
		},
		`{"name":"ü"}`: func(s *model.Spec) { s.Name = "ü" },
		`{"region":"eu-west-2"}`: func(s *model.Spec) {
			s.Region, s.Zones = "eu-west-2", []string{"eu-west-2a", "eu-west-2b", "eu-west-2c"}
		},
		`{"machineType":"c7i.xlarge"}`:                          func(s *model.Spec) { s.MainPool.MachineType = "c7i.xlarge" },
		`{"zones":["eu-central-1c","eu-central-1a"]}`:           func(s *model.Spec) { s.Zones = []string{"eu-central-1c", "eu-central-1a"} },
		`{"autoScalerMin":4.0,"autoScalerMax":1e1}`:             func(s *model.Spec) { s.MainPool.Min, s.MainPool.Max = 4, 10 },
		`{"volumeSizeGi":50}`:                                   func(s *model.Spec) { s.VolumeSizeGi = 50 },
		`{"kubernetesVersion":"1.35"}`:                          func(s *model.Spec) { s.KubernetesVersion = "1.35.4" },
		`{"kubernetesVersion":"1.35.3"}`:                        func(s *model.Spec) { s.KubernetesVersion, s.KubernetesPinned = "1.35.3", true },
		`{"highAvailability":"node"}`:                           func(s *model.Spec) { s.HighAvailability = "node" },
		`{"networking":{"nodes":"10.1.0.0/23"}}`:                func(s *model.Spec) { s.Networks.Nodes = "10.1.0.0/23" },
		`{"administrators":[]}`:                                 func(s *model.Spec) { s.Administrators = nil },
		`{"ingressFiltering":true}`:                             func(s *model.Spec) { s.IngressFiltering = true },
		`{"extensions":{"shoot-dns-service":{"enabled":true}}}`: func(s *model.Spec) { s.Extensions[1].Enabled = true },
		`{"maintenanceWindow":{"begin":"23:45","end":"22:00-03:00"}}`: func(s *model.Spec) {
			s.MaintenanceWindow = model.Window{Begin: "234500+0000", End: "220000-0300"}
		},
		`{"accessControlList":{"allowedCIDRs":["203.0.113.0/24"]}}`: func(s *model.Spec) {
			s.AllowedCIDRs = []string{"192.0.2.0/28", "203.0.113.0/24"}
		},
		`{"additionalWorkerNodePools":[{"name":"a"}]}`: func(s *model.Spec) {
			s.Pools = []model.Pool{{Name: "a", MachineType: "m6i.large", Architecture: "amd64", Min: 1, Max: 20}}
		},
		`{"oidc":{"list":[{"clientID":"c","issuerURL":"https://a.example","groupsPrefix":"-"}]}}`: func(s *model.Spec) {
			s.OIDC = []model.OIDC{{ClientID: "c", IssuerURL: "https://a.example", UsernameClaim: "sub", GroupsClaim: "groups"}}
		},
	} {
		want := specOf(t, plan, "")
		change(&want)
		assert.Equal(t, want, specOf(t, plan, given), given)
	}
}

func pools(list string) string { return `{"additionalWorkerNodePools":[` + list + `]}` }

var badParameters = map[string]string{
	`[]`:                                         "parameters must be a JSON object",
	`{"machinetype":"m6i.large"}`:                `machinetype: is not a known key; did you mean "machineType"?`,
	`{"name":"a\u0000"}`:                         `name: "a\x00" must be free of control characters`,
	`{"region":"eu-central1"}`:                   `did you mean "eu-central-1"? Allowed: eu-central-1, eu-west-2, us-east-1`,
	`{"machineType":"m6.large"}`:                 `machineType: "m6.large" is not offered; did you mean "m6i.large"?`,
	`{"zones":[]}`:                               "zones: must not be empty",
	`{"zones":[null]}`:                           "zones[0]: must be a string, not null",
	`{"zones":["us-east-1a"]}`:                   `zones[0]: "us-east-1a" is not offered in eu-central-1`,
	`{"autoScalerMin":21}`:                       "autoScalerMin: is 21, above autoScalerMax, which is 20",
	`{"autoScalerMax":3000000000}`:               "autoScalerMax: must be from 1 to 300",
	`{"volumeSizeGi":"80"}`:                      "volumeSizeGi: must be a whole number, without quotes",
	`{"kubernetesVersion":1.35}`:                 "kubernetesVersion: must be a string; put it in quotes",
	`{"kubernetesVersion":"1.37"}`:               `kubernetesVersion: "1.37" is not offered`,
	`{"highAvailability":"zones"}`:               `did you mean "zone"? Allowed: none, node, zone`,
	`{"administrators":[""]}`:                    "administrators[0]: must not be empty",
	`{"oidc":{"issuerURL":"https://a.example"}}`: "oidc.clientID: is required",
	`{"oidc":{"clientID":"c","issuerURL":"http://a.example"}}`: "oidc.issuerURL: must be an https URL",
	`{"oidc":{"clientID":"c","list":[]}}`:                      "oidc: has both",
	`{"administratorGroups":[" "]}`:                            "administratorGroups: has a name that is only white space",
	`{"oidc":{"list":[{"clientID":"c","issuerURL":"https://a.example"},{"clientID":"c ","issuerURL":" https://a.example"}]}}`:                       "oidc.list[1].issuerURL: is in the list twice with the same clientID",
	`{"oidc":{"list":[{"clientID":"c","issuerURL":"https://a.example"},{"clientID":"d","issuerURL":"https://a.example","usernameClaim":"email"}]}}`: "may differ only in clientID",
	`{"oidc":{"list":[null]}}`:                                                             "oidc.list[0]: must be an object, not null",
	`{"maintenanceWindow":{"begin":"22:00","end":"22:10"}}`:                                "maintenanceWindow: lasts 10m0s",
	`{"maintenanceWindow":{"begin":"24:00","end":"02:00"}}`:                                `maintenanceWindow.begin: "24:00" must be a time`,
	`{"networking":{"nodes":"10.250.0.0/24"}}`:                                             "networking.nodes: 10.250.0.0/24 must be an IPv4 range from /16 to /23",
	`{"networking":{"nodes":"10.250.1.0/16"}}`:                                             `did you mean "10.250.0.0/16"?`,
	`{"networking":{"nodes":"10.96.0.0/16"}}`:                                              "overlaps nodes, 10.96.0.0/16",
	`{"networking":{"pods":"240.0.0.0/12"}}`:                                               "overlaps the reserved range",
	`{"networking":{"pods":"10.96.0.0/20"},"autoScalerMin":17}`:                            "17 nodes over all pools, but the pod range 10.96.0.0/20 has room for 16",
	`{"accessControlList":{"allowedCIDRs":["203.0.113.7"]}}`:                               `did you mean "203.0.113.7/32"?`,
	`{"extensions":{"shoot-dns-service":{"providerConfig":{}}}}`:                           "providerConfig: is not a known key; allowed: enabled",
	`{"ingressFiltering":true,"extensions":{"shoot-networking-filter":{"enabled":false}}}`: "ingressFiltering: needs the extension",
	pools(`null`):                                "additionalWorkerNodePools[0]: must be an object, not null",
	pools(`{"name":"cpu-worker-0"}`):             `[0].name: "cpu-worker-0" is taken`,
	pools(`{"name":"a","autoScalerMax":2}`):      "[0].autoScalerMax: is 2, but a pool across 3 zones",
	pools(`{"name":"a","labels":{"a b":"c"}}`):   `[0].labels: "a b" is not valid in Kubernetes`,
	pools(`{"name":"a","taints":[{"key":"k"}]}`): "[0].taints[0].effect: is required",
}

func TestEachMistakeIsReportedOnce(t *testing.T) {
	plan := firstPlan(t, Builtin+egress)
	for given, want := range badParameters {
		message := refusal(t, plan, given).Message
		assert.Contains(t, message, want, given)
		assert.NotContains(t, message, "\n", given)
	}
}

func TestEveryProblemIsListedAtOnce(t *testing.T) {
	assert.Regexp(t, `^the parameters have 4 problems:\nnames: .*\nregion: .*\nnetworking.pods: .*\nautoScalerMin: .*$`,
		refusal(t, firstPlan(t, Builtin), `{"names":"a","region":"mars","networking":{"pods":"x"},"autoScalerMin":30}`).Message)
}

func TestWhatAPlanFixesOrLacksIsNeitherPublishedNorTaken(t *testing.T) {
	plans := registryOf(t, Builtin, sampleProfiles()).Current().Plans
	aws, openstack, trial := plans[0], plans[3], plans[4]
	for name, plan := range map[string]*ResolvedPlan{
		"accessControlList": aws, "volumeSizeGi": openstack, "autoScalerMax": trial, "extensions": trial,
	} {
		assertRefused(t, plan, `{"`+name+`":1}`, name, schema.Forbidden)
		assert.NotContains(t, plan.CreateSchema.Properties, name)
		assert.NotContains(t, plan.UpdateSchema.Properties, name)
	}
}

var configurable = planWith(minimalDefaults, "extensions:", "  - {type: fixed, enabled: true, providerConfig: {a: 1}}",
	"  - {type: shoot-networking-filter, enabled: true, providerConfigSchema: {}}",
	"  - {type: open, enabled: true, providerConfig: {size: 1}, providerConfigSchema: {properties: {size: {type: integer}}, additionalProperties: false}}")

func TestProviderConfigPassesOnlyThroughThePlansSchema(t *testing.T) {
	plan := firstPlan(t, configurable)
	assert.JSONEq(t, `{"size":1}`, string(specOf(t, plan, "").Extensions[2].ProviderConfig))
	extensions := specOf(t, plan, `{"extensions":{"open":{"providerConfig":{"size":2}}}}`).Extensions
	assert.JSONEq(t, `{"a":1}`, string(extensions[0].ProviderConfig))
	assert.JSONEq(t, `{"size":2}`, string(extensions[2].ProviderConfig))
	for given, want := range map[string]string{
		`"fixed":{"enabled":false}`:            "extensions.fixed: is not a known key",
		`"open":{"enabled":false}`:             "extensions.open.enabled: is not a known key",
		`"open":{"providerConfig":{"sise":2}}`: `providerConfig.sise: is not a known key; did you mean "size"?`,
		`"open":{"providerConfig":null}`:       "providerConfig: must be an object",
	} {
		assert.ErrorContains(t, refusal(t, plan, `{"extensions":{`+given+`}}`), want)
	}
}

func TestDefaultZonesHoldOnlyInTheDefaultRegion(t *testing.T) {
	plan := firstPlan(t, planWith(defaultsWith("zones: [eu-central-1b]")))
	assert.Equal(t, []string{"eu-central-1b"}, specOf(t, plan, "").Zones)
	assert.Equal(t, []string{"eu-west-2a", "eu-west-2b", "eu-west-2c"}, specOf(t, plan, `{"region":"eu-west-2"}`).Zones)
}

func TestANewClusterGetsAtLeastTheImageVersionOfMaintenanceInfo(t *testing.T) {
	plan := firstPlan(t, planWith(minimalDefaults, "maintenanceInfo: {version: 1.0.0, machineImageVersion: 1877.8.0}"))
	assert.Equal(t, "1877.8.0", specOf(t, plan, `{"machineImageVersion":"1877.6.0"}`).Image.Version)
}

func TestGrant(t *testing.T) {
	plan := firstPlan(t, Builtin)
	for given, want := range map[string]model.Grant{
		``:                             {Role: "cluster-admin", Seconds: 3600},
		`{"role":null,"unknown":null}`: {Role: "cluster-admin", Seconds: 3600},
		`{"role":"view","namespace":"a-1","expiration_seconds":6e2}`: {Role: "view", Namespace: "a-1", Seconds: 600},
	} {
		grant, err := plan.Grant(json.RawMessage(given))
		require.NoError(t, err)
		assert.Equal(t, want, grant)
	}
	for given, want := range map[string]string{
		`{"role":"viewer"}`:          `did you mean "view"?`,
		`{"namespace":"A"}`:          `namespace: "A" must be lower-case`,
		`{"expiration_seconds":599}`: "must be from 600 to 2592000",
		`{"expirationSeconds":600}`:  `did you mean "expiration_seconds"?`,
	} {
		_, err := plan.Grant(json.RawMessage(given))
		assert.ErrorContains(t, err, want)
	}
}

func TestSameParameters(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{``, `{}`}: true, {`null`, `{"a":[],"b":{"c":null}}`}: true, {`{"a":1,"b":2}`, `{"b":2.0,"a":1}`}: true,
		{`{"a":[1,2]}`, `{"a":[2,1]}`}: false, {`{"a":false}`, `{}`}: false, {`{"a":1}`, `{"a":"1"}`}: false, {`{`, `{`}: false,
	} {
		assert.Equal(t, same, SameParameters(json.RawMessage(pair[0]), json.RawMessage(pair[1])), pair)
	}
}

func FuzzParameters(f *testing.F) {
	every, err := os.ReadFile("../shoot/testdata/every-parameter.json")
	require.NoError(f, err)
	f.Add(string(every))
	f.Add(`{"role":"view"}`)
	f.Add(`{"ingressFiltering":true,"extensions":{"shoot-networking-filter":{"providerConfig":{"egressFilter":null,"a":[null]}}}}`)
	for given := range badParameters {
		f.Add(given)
	}
	for _, request := range cost.Requests() {
		f.Add(request.Parameters)
	}
	plans := registryOf(f, Builtin+egress, sampleProfiles()).Current().Plans
	plans = append(plans, firstPlan(f, configurable), widePlan(f))
	current, err := plans[0].Create("id", every, model.Context{})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, given string) {
		// Both APIs refuse such a body before the parameters are read.
		beyondLimits := len(given) > 256<<10 || json.Valid([]byte(given)) && schema.RequestLimits().Check([]byte(given)) != nil
		if beyondLimits {
			return
		}
		for _, plan := range plans {
			requestBudget.Check(t, func() { rendersOrRefuses(t, plan, given) })
		}
		requestBudget.Check(t, func() {
			_, _, err := plans[0].Update(Change{InstanceID: "id", From: plans[0], Current: current, Revision: plans[0].Revision, Patch: []byte(given)})
			if err != nil {
				require.ErrorAs(t, err, new(*ParameterError))
			}
		})
		requestBudget.Check(t, func() {
			if grant, err := plans[0].Grant(json.RawMessage(given)); err == nil {
				assert.GreaterOrEqual(t, grant.Seconds, int32(minTokenSeconds))
			}
		})
	})
}

func rendersOrRefuses(t *testing.T, plan *ResolvedPlan, given string) {
	t.Helper()
	config, err := plan.Create("id", json.RawMessage(given), model.Context{})
	if err != nil {
		require.ErrorAs(t, err, new(*ParameterError))
		return
	}
	rendered, err := shoot.Render(&model.Instance{}, config)
	require.NoError(t, err)
	_, err = json.Marshal(rendered)
	require.NoError(t, err)
	_, err = shoot.OIDCConfigMap(&model.Instance{}, config)
	require.NoError(t, err)
}
