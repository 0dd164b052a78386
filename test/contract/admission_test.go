package contract

import (
	"net/http"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

const (
	invalid   = http.StatusUnprocessableEntity
	forbidden = http.StatusForbidden
)

type refusal struct {
	name     string
	change   func(*gardener.Shoot)
	code     int
	mentions string
}

func pool(shoot *gardener.Shoot) *gardener.Worker { return &shoot.Spec.Provider.Workers[0] }

func version(v string) func(*gardener.Shoot) {
	return func(s *gardener.Shoot) { s.Spec.Kubernetes.Version = v }
}

func completion(t *testing.T, g garden) {
	shoot := g.heldShoot()
	assert.EqualValues(t, 1, shoot.Generation)
	assert.Equal(t, "1.35.4", shoot.Spec.Kubernetes.Version)
	assert.Equal(t, &gardener.ShootMachineImage{Name: "gardenlinux", Version: new("1877.8.0")}, pool(shoot).Machine.Image)
	assert.Equal(t, new("amd64"), pool(shoot).Machine.Architecture)
	assert.True(t, shoot.Spec.Provider.WorkersSettings.SSHAccess.Enabled)
	assert.Equal(t, &gardener.MaintenanceAutoUpdate{KubernetesVersion: true, MachineImageVersion: new(true)}, shoot.Spec.Maintenance.AutoUpdate)
	assert.NotNil(t, shoot.Spec.Maintenance.TimeWindow)

	other := gardentest.NewShoot()
	other.Name = strings.Repeat("n", 21-len(landscape.Project))
	other.Spec.Kubernetes.Version = ""
	pool(other).Machine.Image = &gardener.ShootMachineImage{Name: "gardenlinux", Version: new("1592")}
	for _, extension := range landscape.Extensions() {
		other.Spec.Extensions = append(other.Spec.Extensions, gardener.Extension{Type: extension})
	}
	other, err := g.Shoots.Create(t.Context(), other, metav1.CreateOptions{DryRun: dryRun})
	require.NoError(t, err)
	assert.Equal(t, "1.36.5", other.Spec.Kubernetes.Version, "the newest that is no preview")
	assert.Equal(t, new("1592.14.0"), pool(other).Machine.Image.Version)

	// A merge patch replaces the list of pools, and with it the image unless that is named again.
	pool(shoot).Machine.Image.Version = new("1877.6.0")
	shoot = g.Create(&gardener.Shoot{ObjectMeta: metav1.ObjectMeta{Name: randomName(), Annotations: shoot.Annotations}, Spec: shoot.Spec})
	patched := g.Patch(shoot.Name, `{"spec":{"kubernetes":{"version":"1.36"},"provider":{"workers":[{"name":"cpu-worker-0",
		"machine":{"type":"m6i.xlarge"},"minimum":1,"maximum":3,"volume":{"type":"gp3","size":"80Gi"},"zones":["eu-central-1a"]}]}}}`)
	assert.Equal(t, "1.36.5", patched.Spec.Kubernetes.Version)
	assert.Equal(t, new("1877.6.0"), pool(patched).Machine.Image.Version)
}

// specRefusals are the same for a new Shoot and for an update.
func specRefusals() []refusal {
	return []refusal{
		{"unknown machine type", func(s *gardener.Shoot) { pool(s).Machine.Type = "m6.large" }, invalid, "workers[0].machine.type"},
		{"unknown zone", func(s *gardener.Shoot) { pool(s).Zones = append(pool(s).Zones, "eu-west-2a") }, invalid, "workers[0].zones[1]"},
		{"unknown volume type", func(s *gardener.Shoot) { pool(s).Volume.Type = new("tape") }, invalid, "workers[0].volume.type"},
		{"unknown version", version("1.35.99"), invalid, "spec.kubernetes.version"},
		{"unknown minor version", version("1.20"), forbidden, "spec.kubernetes.version"},
		{"minor version in preview", version("1.37"), forbidden, "spec.kubernetes.version"},
		{"unknown image version", func(s *gardener.Shoot) {
			pool(s).Machine.Image = &gardener.ShootMachineImage{Name: "gardenlinux", Version: new("2000.1.0")}
		}, invalid, "workers[0].machine.image"},
		{"unknown image", func(s *gardener.Shoot) { pool(s).Machine.Image = &gardener.ShootMachineImage{Name: "absent"} }, forbidden, "image is not supported"},
		{"minimum above maximum", func(s *gardener.Shoot) { pool(s).Minimum = 4 }, invalid, "workers[0].maximum"},
		{"long pool name", func(s *gardener.Shoot) { pool(s).Name = strings.Repeat("p", 16) }, invalid, "workers[0].name"},
		{"two pools of one name", func(s *gardener.Shoot) {
			s.Spec.Provider.Workers = append(s.Spec.Provider.Workers, *pool(s))
		}, invalid, "workers[1].name"},
		{"unregistered extension", func(s *gardener.Shoot) { s.Spec.Extensions = []gardener.Extension{{Type: "unheard-of"}} }, forbidden, "unheard-of"},
		{"missing authentication ConfigMap", func(s *gardener.Shoot) {
			s.Spec.Kubernetes.KubeAPIServer = &gardener.KubeAPIServerConfig{StructuredAuthentication: &gardener.StructuredAuthentication{ConfigMapName: "absent"}}
		}, forbidden, "absent"},
		{"invalid label", func(s *gardener.Shoot) { metav1.SetMetaDataLabel(&s.ObjectMeta, "owner", "ann@example.com") }, invalid, "metadata.labels"},
	}
}

func refusedCreations(t *testing.T, g garden) {
	for _, r := range append(specRefusals(), []refusal{
		{"long name", func(s *gardener.Shoot) { s.Name = strings.Repeat("n", 22-len(landscape.Project)) }, invalid, "must not exceed 21 characters"},
		{"two hyphens", func(s *gardener.Shoot) { s.Name = "a--b" }, invalid, "metadata.name"},
		{"unknown region", func(s *gardener.Shoot) { s.Spec.Region = "atlantis" }, invalid, "spec.region"},
		{"unknown profile", func(s *gardener.Shoot) { s.Spec.CloudProfile.Name = "absent" }, http.StatusInternalServerError, "absent"},
		{"unknown account", func(s *gardener.Shoot) { s.Spec.CredentialsBindingName = new("absent") }, forbidden, "absent"},
	}...) {
		t.Run(r.name, func(t *testing.T) {
			shoot := gardentest.NewShoot()
			r.change(shoot)
			for _, options := range []metav1.CreateOptions{{DryRun: dryRun}, {}} {
				_, err := g.Shoots.Create(t.Context(), shoot, options)
				refused(t, err, r.code, r.mentions)
			}
		})
	}
}

func refusedUpdates(t *testing.T, g garden) {
	original := g.heldShoot()
	for _, r := range append(specRefusals(), []refusal{
		{"lower version", version("1.35.3"), invalid, "downgrade is not supported"},
		{"skipped minor version", version("1.37.2"), invalid, "cannot skip a minor version"},
		{"another region", func(s *gardener.Shoot) { s.Spec.Region = "eu-west-2" }, invalid, "spec.region"},
		{"another pod network", func(s *gardener.Shoot) { s.Spec.Networking.Pods = new("10.112.0.0/13") }, invalid, "spec.networking.pods"},
		{"a seed", func(s *gardener.Shoot) { s.Spec.SeedName = new(landscape.Seeds()[0]) }, forbidden, "shoots/binding"},
		{"no resource version", func(s *gardener.Shoot) { s.ResourceVersion = "" }, invalid, "metadata.resourceVersion"},
	}...) {
		t.Run(r.name, func(t *testing.T) {
			shoot := original.DeepCopy()
			r.change(shoot)
			for _, options := range []metav1.UpdateOptions{{DryRun: dryRun}, {}} {
				_, err := g.Shoots.Update(t.Context(), shoot, options)
				refused(t, err, r.code, r.mentions)
			}
		})
	}
	assert.Equal(t, original.ResourceVersion, g.Get(original.Name).ResourceVersion)
}

func highAvailability(t *testing.T, g garden) {
	shoot := g.heldShoot()
	shoot.Spec.SeedName = new(landscape.Seeds()[0])
	_, err := g.Bind(shoot)
	require.NoError(t, err)

	g.Patch(shoot.Name, `{"spec":{"controlPlane":{"highAvailability":{"failureTolerance":{"type":"node"}}}}}`)
	refused(t, g.tryPatch(t, shoot.Name, `{"spec":{"controlPlane":{"highAvailability":{"failureTolerance":{"type":"zone"}}}}}`), invalid, "spec.controlPlane")
	refused(t, g.tryPatch(t, shoot.Name, `{"spec":{"controlPlane":null}}`), invalid, "spec.controlPlane")
}
