package admission

import (
	"slices"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/test/harness"
)

// change is an update of one parameter.
type change struct {
	parameter string
	value     any
}

// outsideTheSpec names the parameters that need not change a Shoot's spec.
var outsideTheSpec = []string{"name", "administrators", "administratorGroups", "modules", "deletionProtection"}

// history returns the parameters of a small and outdated cluster, and the changes that it then goes through.
// They include every built-in parameter that can be updated.
func history(t *testing.T, p plan) (start values, changes []change) {
	t.Helper()
	profile, err := harness.Inspect(t, garden.Admin).Gardener.CloudProfiles().Get(t.Context(), p.CloudProfile, metav1.GetOptions{})
	require.NoError(t, err)
	region := slices.IndexFunc(profile.Spec.Regions, func(r gardener.Region) bool { return r.Name == p.Defaults.Region })
	require.GreaterOrEqual(t, region, 0, "the plan needs a default region")
	var zones []string
	for _, zone := range profile.Spec.Regions[region].Zones {
		zones = append(zones, zone.Name)
	}
	largest := profile.Spec.MachineTypes[len(profile.Spec.MachineTypes)-1].Name

	// The first zone is not the region's first, so that later ones are out of order.
	start = values{"zones": zones[1:2], "kubernetesVersion": "1.34.7", "machineImageVersion": "1877.6.0"}
	return start, []change{
		{"name", "renamed"},
		{"autoScalerMax", 9},
		{"autoScalerMin", 4},
		{"machineType", largest},
		{"volumeSizeGi", 120},
		{poolsParameter, []values{{"name": "wide"}}},
		{"zones", zones[:2]},
		{"zones", zones},
		{poolsParameter, []values{{"name": "wide", "machineType": largest}, {
			"name": "batch", "haZones": false, "autoScalerMin": 0, "labels": values{"example.com/kind": "batch"},
			"annotations": values{"note": "for jobs"}, "taints": []values{{"key": "batch", "effect": "NoSchedule"}},
		}}},
		{"machineImageVersion", "1877.8.0"},
		{"kubernetesVersion", "1.36"},
		{"highAvailability", "zone"},
		{"maintenanceWindow", values{"begin": "23:00+01:00", "end": "01:30+01:00"}},
		{"administrators", []string{"ada@example.com"}},
		{"administratorGroups", []string{"platform-team"}},
		{"oidc", values{"clientID": "cluster", "issuerURL": harness.NewIssuer(t).URL}},
		{"accessControlList", values{"allowedCIDRs": []string{"203.0.113.0/24"}}},
		{"extensions", values{"shoot-dns-service": values{"enabled": true}}},
		{"ingressFiltering", true},
		{"modules", values{"default": false}},
		{"deletionProtection", true},
		{"hibernated", true},
		{"hibernated", false},
		{"hibernationSchedules", []values{{"start": "0 20 29 2 *"}}},

		{"hibernationSchedules", []values{}},
		{"deletionProtection", false},
		{"accessControlList", nil},
		{"oidc", nil},
		{poolsParameter, []values{}},
	}
}
