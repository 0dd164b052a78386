package admission

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/test/harness"
)

const goldenDir = "../../internal/shoot/testdata"

// goldenShoot reads a golden file, and gives it a name of its own. Another kind of object has no provider.
func goldenShoot(t *testing.T, file string) *gardener.Shoot {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(goldenDir, file))
	require.NoError(t, err)
	shoot := &gardener.Shoot{}
	require.NoError(t, yaml.Unmarshal(data, shoot))
	shoot.Name = "g" + harness.NewID()[:8]
	return shoot
}

func TestGoldenShootsAreAdmitted(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(goldenDir, "*.yaml"))
	require.NoError(t, err)
	tried := map[string]bool{}
	for _, path := range paths {
		shoot := goldenShoot(t, filepath.Base(path))
		if _, served := providers[shoot.Spec.Provider.Type]; !served {
			continue
		}
		tried[shoot.Spec.Provider.Type] = true
		t.Run(filepath.Base(path), func(t *testing.T) {
			assertCreationReviewed(t, harness.Inspect(t, garden.Admin).Create(shoot))
		})
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(providers)), slices.Collect(maps.Keys(tried)))
}

func TestTheValidatorsRefuseWhatAProviderCannotBuild(t *testing.T) {
	for name, test := range map[string]struct{ golden, patch, field string }{
		"an Azure pool without a volume": {
			"azure.yaml", `[{"op":"remove","path":"/spec/provider/workers/0/volume"}]`, "workers[0].volume",
		},
		"an Azure subnet outside the node range": {
			"azure.yaml", `[{"op":"add","path":"/spec/provider/infrastructureConfig/networks/zones/0/cidr","value":"10.1.0.0/19"}]`,
			"zones[0].cidr",
		},
		"a floating pool that OpenStack lacks": {
			"openstack.yaml", `[{"op":"add","path":"/spec/provider/infrastructureConfig/floatingPoolName","value":"absent"}]`,
			"floatingPoolName",
		},
		"a misspelt key in OpenStack's config": {
			"openstack.yaml", `[{"op":"add","path":"/spec/provider/controlPlaneConfig/loadBalancer","value":"octavia"}]`,
			`unknown field "loadBalancer"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := harness.Inspect(t, garden.Admin)
			shoot := g.Create(goldenShoot(t, test.golden))
			_, err := g.Shoots.Patch(t.Context(), shoot.Name, types.JSONPatchType, []byte(test.patch), metav1.PatchOptions{})
			assert.True(t, apierrors.IsForbidden(err), "got %v", err)
			assert.ErrorContains(t, err, `"validator.`+shoot.Spec.Provider.Type+`.extensions.gardener.cloud" denied the request`)
			assert.ErrorContains(t, err, test.field)
		})
	}
}

func TestOpenStacksMutatorTurnsTheOverlayNetworkOff(t *testing.T) {
	shoot := goldenShoot(t, "openstack.yaml")
	require.Nil(t, shoot.Spec.Networking.ProviderConfig)
	config := harness.Inspect(t, garden.Admin).Create(shoot).Spec.Networking.ProviderConfig
	require.NotNil(t, config)
	assert.JSONEq(t, `{"overlay":{"enabled":false,"createPodRoutes":true}}`, string(config.Raw))
}
