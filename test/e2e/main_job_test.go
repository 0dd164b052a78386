//go:build e2e

package e2e

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/test/harness"
)

func TestARequestYieldsAClusterThatKubectlCanUse(t *testing.T) {
	s := newSite(t)
	broker := s.serve()
	output := broker.Run("client", "provision", "demo", "--plan", "aws", "--wait")
	assert.Regexp(t, `Wait_For_Shoot \(step 3 of \d\): \d+%, `, output)
	assert.Contains(t, output, "demo: succeeded")

	runtime, kubeconfig := broker.Runtime("demo"), s.kubeconfig(broker, "demo")
	assert.Contains(t, s.kubectl(kubeconfig, "version"), "Server Version: v1.")
	s.kubectl(kubeconfig, "create", "configmap", "hello", "--from-literal=from=trellis")
	assert.Equal(t, "trellis", s.kubectl(kubeconfig, "get", "configmap", "hello", "-o", "jsonpath={.data.from}"))
	assert.Contains(t, processes(t), runtime.Shoot.Name)

	assert.Contains(t, broker.Run("client", "deprovision", "demo", "--wait"), "demo: succeeded")
	assert.Empty(t, s.ShootsOf("demo"))
	assert.Nil(t, s.SecretOf(runtime.RuntimeID))
	assert.NotContains(t, processes(t), runtime.Shoot.Name)
	_, err := net.Dial("tcp", strings.TrimPrefix(harness.Open(t, kubeconfig).Host, "https://"))
	assert.Error(t, err, "the cluster's API server still listens")

	for _, secret := range []string{harness.Secrets.Password, harness.Secrets.AdminToken, "client-key-data"} {
		assert.NotContains(t, broker.Output(), secret)
	}
}

func processes(t *testing.T) string {
	output, err := exec.Command("ps", "-Aww", "-o", "args").Output()
	require.NoError(t, err)
	return string(output)
}

func TestAKilledBrokerFinishesTheSameOperationWithOneShoot(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	s.HoldProject()
	broker := s.serve()
	operation := broker.Accepted(broker.Put(id, "aws", ""))
	broker.Reaches(id, "Wait_For_Shoot")
	shoot := s.ShootOf(id)
	broker.Kill()
	s.ReleaseProject()

	broker = s.serve()
	broker.Ends(id, "succeeded")
	operations := broker.Runtime(id).Operations
	require.Len(t, operations, 1)
	assert.Equal(t, operation, operations[0].ID)
	assert.Equal(t, shoot.UID, s.ShootOf(id).UID)
	broker.Deprovision(id)
}

func TestServeStopsOnAMissingSetting(t *testing.T) {
	command := harness.Trellis(t, "serve")
	command.Env = []string{"TRELLIS_PROJECT=dev"}
	output, err := command.CombinedOutput()
	assert.Error(t, err)
	for _, name := range []string{"--garden-kubeconfig", "TRELLIS_BROKER_USERNAME", "TRELLIS_BROKER_PASSWORD", "TRELLIS_ADMIN_TOKEN", "TRELLIS_ENCRYPTION_KEYS"} {
		assert.Contains(t, string(output), name)
	}
	assert.NotContains(t, string(output), "--project")
}

func TestASimulationNeedsNothingAndSaysWhatItIs(t *testing.T) {
	broker := harness.Serve(t, "--simulate", "--simulate-pace=100ms")
	assert.Contains(t, broker.Run("client", "catalog"), "Simulated")
	assert.Contains(t, broker.Run("client", "provision", "demo", "--plan", "gcp", "--wait"), "succeeded")
	assert.Contains(t, broker.Output(), "no cluster will be made")
}
