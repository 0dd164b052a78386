//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/test/harness"
)

// ownProfile adds an edited copy of the profile aws to the garden, and returns the flag of a catalog that uses it.
func (s site) ownProfile(edit func(*gardener.CloudProfileSpec)) (catalogFlag string) {
	var profile gardener.CloudProfile
	require.NoError(s.t, json.Unmarshal([]byte(s.inGarden("get", "cloudprofile", "aws", "-o", "json")), &profile))
	profile.ObjectMeta = metav1.ObjectMeta{Name: "aws-" + harness.NewID()}
	edit(&profile.Spec)
	encoded, err := json.Marshal(profile)
	require.NoError(s.t, err)
	path := filepath.Join(s.t.TempDir(), "profile.json")
	require.NoError(s.t, os.WriteFile(path, encoded, 0o600))
	s.inGarden("create", "-f", path)
	text := strings.ReplaceAll(catalog.Builtin, "cloudProfile: aws", "cloudProfile: "+profile.Name)
	return "--catalog=" + harness.CatalogFile(s.t, text)
}

func TestAnUpgradePassesThroughAMinorVersionThatHasOnlyDeprecatedPatches(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	broker := s.serve(s.ownProfile(func(profile *gardener.CloudProfileSpec) {
		for i, version := range profile.Kubernetes.Versions {
			if strings.HasPrefix(version.Version, "1.34.") {
				profile.Kubernetes.Versions[i].Classification = new(gardener.ClassificationDeprecated) //nolint:staticcheck // the sample profiles use this field
			}
		}
	}))
	broker.Provision(id, "aws", `{"kubernetesVersion":"1.33"}`)
	broker.Update(id, `{"kubernetesVersion":"1.35"}`)
	assert.Equal(t, "1.35.4", s.ShootOf(id).Spec.Kubernetes.Version)
	broker.Deprovision(id)
}

func TestGardenersMaintenanceUpdatesOnlyTheVersionThatIsNotPinned(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	broker := s.serve()
	name := broker.Provision(id, "aws", `{"kubernetesVersion":"1.35.3","machineImageVersion":"1877.6"}`).Shoot.Name
	s.Annotate(name, "gardener.cloud/operation", "maintain")
	maintained := s.WaitFor(name, func(shoot *gardener.Shoot) bool {
		return *shoot.Spec.Provider.Workers[0].Machine.Image.Version == "1877.8.0"
	})
	assert.Equal(t, "1.35.3", maintained.Spec.Kubernetes.Version)
	broker.Deprovision(id)
}

func TestDoctorFindsThePlansThatGardenerWouldRefuse(t *testing.T) {
	s := newSite(t)
	broker := s.serve("--catalog=" + harness.CatalogFile(t, harness.CatalogWith(
		"name: azure\n", "name: azure\n        networkType: unregistered\n",
		"credentialsBinding: gcp", "credentialsBinding: missing",
		"        volumeType: gp3\n", "",
	)))
	report, err := broker.Admin().Doctor(t.Context())
	require.NoError(t, err)
	check := report.Checks[slices.IndexFunc(report.Checks, func(check doctor.Check) bool { return check.Name == "plans" })]
	assert.Equal(t, doctor.Failed, check.Status)
	assert.Regexp(t, "^plan azure: .*unregistered.*\nplan gcp: .*missing.*$", check.Detail)
}
