package doctor_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/app"
	"github.com/trellis-broker/trellis/internal/simulator"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

const catalogWithAPool = `
services:
  - id: service
    name: kubernetes
    description: A cluster.
    plans:
      - id: plan
        name: aws
        description: A cluster in a shared account.
        provider: aws
        cloudProfile: aws
        account: {sharedPool: aws}
        volumeType: gp3
        defaults: {region: eu-central-1, machineType: m6i.large}
`

// standaloneConfig returns settings that reach a simulated garden through a proxy.
func standaloneConfig(t *testing.T) (app.Config, *testenv.Proxy) {
	garden, err := simulator.Start(simulator.Options{})
	require.NoError(t, err)
	t.Cleanup(garden.Close)
	proxy := testenv.NewProxy(t, garden.Config())

	config := app.Defaults()
	config.DatabaseURL = testenv.SQLite(t)
	config.Project = landscape.Project
	config.GardenKubeconfig = proxy.Kubeconfig()
	config.ManagementKubeconfig = proxy.Kubeconfig()
	return config, proxy
}

// statuses runs the doctor without a broker, and returns the status of each check by name.
func statuses(t *testing.T, config app.Config) map[string]string {
	byName := map[string]string{}
	for _, check := range app.RunDoctor(t.Context(), config).Checks {
		byName[check.Name] = string(check.Status)
	}
	return byName
}

func TestTheStandaloneDoctorReadsTheGardensIdentityOnce(t *testing.T) {
	t.Parallel()
	config, proxy := standaloneConfig(t)
	assert.Equal(t, "ok", statuses(t, config)["garden access"])
	assert.Equal(t, 1, proxy.Count(http.MethodGet, "/configmaps/cluster-identity"))
}

// The garden client lists accounts only in the garden that it has been told to expect.
func TestTheStandaloneDoctorChecksTheAccountPools(t *testing.T) {
	t.Parallel()
	config, proxy := standaloneConfig(t)
	gardentest.New(t, proxy.Config()).AddAccount("shared", "hyperscalerType=aws,shared=true")
	config.Catalog = filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(config.Catalog, []byte(catalogWithAPool), 0o600))

	var ofPools []string
	for name, status := range statuses(t, config) {
		if strings.HasPrefix(name, "account pool") {
			ofPools = append(ofPools, status)
		}
	}
	assert.Equal(t, []string{"ok"}, ofPools)
}
