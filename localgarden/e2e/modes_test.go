//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

func TestSharedControlPlane(t *testing.T) {
	dir := t.TempDir()
	garden := up(t, dir, "--shared-control-plane", "--max-clusters=1")
	broker := connect(t, filepath.Join(dir, "broker.kubeconfig"))

	// Shoots cost little here, so this is also where every provider, extension and container runtime is tried.
	profiles := landscape.CloudProfiles()
	for _, profile := range profiles {
		broker.createShoot(t, profile.Name, func(shoot *gardener.Shoot) { useEverything(shoot, profile) })
	}
	dualStack := []gardener.IPFamily{gardener.IPFamilyIPv4, gardener.IPFamilyIPv6}
	broker.createShoot(t, "dual", func(shoot *gardener.Shoot) { shoot.Spec.Networking.IPFamilies = dualStack })
	for _, profile := range profiles {
		broker.await(t, profile.Name, succeeded)
	}
	assert.Equal(t, dualStack, broker.await(t, "dual", succeeded).Spec.Networking.IPFamilies)
	assert.Len(t, processesUsing(t, dir), 4)

	_, err := broker.enter(t, "aws").CoreV1().ConfigMaps("default").Create(t.Context(), note, create)
	require.NoError(t, err)
	broker.deleteShoot(t, "aws")
	_, err = broker.enter(t, "gcp").CoreV1().ConfigMaps("default").Get(t.Context(), note.Name, get)
	require.NoError(t, err)

	crash(t, "--data-dir="+filepath.Join(dir, "etcd"))
	require.Error(t, garden.cmd.Wait())
	assert.Contains(t, garden.stderr.String(), "etcd stopped")
	assert.Empty(t, processesUsing(t, dir))
}

func useEverything(shoot *gardener.Shoot, profile gardener.CloudProfile) {
	spec, region := &shoot.Spec, profile.Spec.Regions[0]
	spec.CloudProfile.Name, spec.CredentialsBindingName, spec.Provider.Type = profile.Name, &profile.Name, profile.Name
	spec.Region = region.Name
	spec.ControlPlane = &gardener.ControlPlane{HighAvailability: &gardener.HighAvailability{
		FailureTolerance: gardener.FailureTolerance{Type: gardener.FailureToleranceTypeZone},
	}}
	worker := &spec.Provider.Workers[0]
	worker.Machine.Type, worker.Zones, worker.Volume = profile.Spec.MachineTypes[0].Name, []string{region.Zones[0].Name}, nil
	worker.CRI = &gardener.CRI{Name: gardener.CRINameContainerD, ContainerRuntimes: []gardener.ContainerRuntime{{Type: "gvisor"}}}
	for _, volume := range profile.Spec.VolumeTypes {
		worker.Volume = &gardener.Volume{Type: &volume.Name, VolumeSize: "80Gi"}
	}
	for _, extension := range landscape.Extensions() {
		spec.Extensions = append(spec.Extensions, gardener.Extension{Type: extension})
	}
}

func TestMistakesAreExplained(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	damaged := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(damaged, "etcd"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(damaged, "etcd", "data"), nil, 0o600))

	for want, args := range map[string][]string{
		"--dir is required":                           {"up"},
		"cannot use --dir " + file:                    {"up", "--dir", file},
		"must be at least 1":                          {"up", "--dir", t.TempDir(), "--max-clusters=0"},
		"unknown flag: --nodes":                       {"up", "--nodes=3"},
		`unknown command "down"`:                      {"down"},
		"no garden is running in":                     {"fault", "list", "--dir", t.TempDir()},
		`unknown command "remove"`:                    {"fault", "remove"},
		"either --control-plane or --extension":       {"fault", "add", "--shoot=demo", "--hang"},
		`--fail "QUOTA" is unknown; choose from ERR_`: {"fault", "add", "--next=1", "--control-plane", "--fail=QUOTA"},
		// Only etcd's own log says this.
		"not a directory": {"up", "--dir", damaged},
	} {
		output, err := run(t, args...)
		assert.Error(t, err, args)
		assert.Contains(t, output, want)
	}

	t.Setenv("TRELLIS_MAX_CLUSTERS", "many")
	output, err := run(t, "up", "--dir", t.TempDir())
	assert.Error(t, err)
	assert.Contains(t, output, "TRELLIS_MAX_CLUSTERS")
}
