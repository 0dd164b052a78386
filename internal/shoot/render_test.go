package shoot_test

import (
	"encoding/json"
	"flag"
	"net/netip"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var instance = &model.Instance{ID: "instance-1", RuntimeID: "runtime-1", ShootName: "c-golden"}

// builtinPlans returns the built-in plans by name, with the edits applied to the plan aws.
func builtinPlans(t *testing.T, edits ...func(*catalog.Plan)) map[string]*catalog.ResolvedPlan {
	t.Helper()
	file, err := catalog.Parse("catalog", []byte(catalog.Builtin+"egressRanges: [192.0.2.0/28]\n"))
	require.NoError(t, err)
	for _, edit := range edits {
		edit(file.Services[0].Plans[0])
	}
	profiles := catalog.Profiles{}
	for _, profile := range landscape.CloudProfiles() {
		profiles[profile.Name] = &profile.Spec
	}
	registry, err := catalog.NewRegistry(file, profiles)
	require.NoError(t, err)
	plans := map[string]*catalog.ResolvedPlan{}
	for _, plan := range registry.Current().Plans {
		plans[plan.Name] = plan
	}
	return plans
}

func codeOf(t *testing.T, err error) shoot.ErrorCode {
	t.Helper()
	var renderError *shoot.RenderError
	require.ErrorAs(t, err, &renderError)
	return renderError.Code
}

func golden[T any](t *testing.T, name string, object T) {
	t.Helper()
	got, err := yaml.Marshal(object)
	require.NoError(t, err)
	path := "testdata/" + name + ".yaml"
	if *update {
		require.NoError(t, os.WriteFile(path, got, 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got), "if the change is meant, run this test with -update")
}

func TestBuiltinPlansWithoutParameters(t *testing.T) {
	plans := builtinPlans(t)
	require.Len(t, plans, 5)
	for _, plan := range plans {
		config, err := plan.Create(instance.ID, nil, model.Context{GlobalAccountID: "account", SubaccountID: "subaccount"})
		require.NoError(t, err)
		rendered, err := shoot.Render(instance, config)
		require.NoError(t, err)
		golden(t, plan.Name, rendered)
	}
}

func TestEveryParameter(t *testing.T) {
	parameters, err := os.ReadFile("testdata/every-parameter.json")
	require.NoError(t, err)
	config, err := builtinPlans(t)["aws"].Create(instance.ID, parameters, model.Context{PlatformRegion: "cf-eu10"})
	require.NoError(t, err)
	rendered, err := shoot.Render(instance, config)
	require.NoError(t, err)
	golden(t, "every-parameter", rendered)
	configMap, err := shoot.OIDCConfigMap(instance, config)
	require.NoError(t, err)
	golden(t, "every-parameter-oidc", configMap)
}

func network(provider, nodes string, zones int) model.Config {
	spec := model.Spec{Provider: provider, KubernetesVersion: "1.35.4", Networks: model.Networks{Nodes: nodes}}
	for zone := range zones {
		spec.Zones = append(spec.Zones, strconv.Itoa(zone+1))
	}
	return model.Config{Spec: spec}
}

func subnets(t *rapid.T, provider string, nodes netip.Prefix, zones int) (all []netip.Prefix) {
	rendered, err := shoot.Render(instance, network(provider, nodes.String(), zones))
	require.NoError(t, err)
	var config struct {
		Networks struct {
			Workers netip.Prefix
			Zones   []struct{ Workers, Public, Internal, CIDR netip.Prefix }
		}
	}
	require.NoError(t, json.Unmarshal(rendered.Spec.Provider.InfrastructureConfig.Raw, &config))
	if config.Networks.Workers.IsValid() {
		all = append(all, config.Networks.Workers)
	}
	for _, zone := range config.Networks.Zones {
		if provider == "azure" {
			all = append(all, zone.CIDR)
		} else {
			all = append(all, zone.Workers, zone.Public, zone.Internal)
		}
	}
	return all
}

func TestSubnetsStayApartAndInsideTheNodeRange(t *testing.T) {
	for _, provider := range shoot.Providers() {
		testenv.Property(t, func(t *rapid.T) {
			address := netip.AddrFrom4([4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address")))
			nodes := netip.PrefixFrom(address, rapid.IntRange(16, 23).Draw(t, "bits")).Masked()
			zones := rapid.IntRange(1, shoot.MaxZones(provider)).Draw(t, "zones")
			all := subnets(t, provider, nodes, zones)
			require.Len(t, all, map[string]int{"aws": 3 * zones, "azure": zones, "gcp": 1, "openstack": 1}[provider])
			for i, one := range all {
				require.True(t, nodes.Contains(one.Addr()) && one.Bits() >= nodes.Bits(), "%s leaves %s", one, nodes)
				require.Equal(t, one.Masked(), one)
				for _, other := range all[:i] {
					require.False(t, one.Overlaps(other), "%s overlaps %s", one, other)
				}
			}
			require.Equal(t, all, subnets(t, provider, nodes, shoot.MaxZones(provider))[:len(all)], "more zones move no range")
		})
	}
}

func TestASpecThatCannotBeRenderedIsAnError(t *testing.T) {
	for want, config := range map[string]model.Config{
		"at least one zone":  network("gcp", "10.250.0.0/16", 0),
		"no room for zone 5": network("aws", "10.250.0.0/16", 5),
		"no room for zone 9": network("azure", "10.250.0.0/16", 9),
		"/28 or wider":       network("aws", "10.250.0.0/30", 1),
		"IPv4 node range":    network("azure", "fd00::/16", 1),
	} {
		_, err := shoot.Render(instance, config)
		assert.ErrorAs(t, err, new(*shoot.RenderError))
		assert.ErrorContains(t, err, want)
	}
}
