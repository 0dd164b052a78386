//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

var localGarden testenv.SharedGarden

func TestMain(m *testing.M) { localGarden.Main(m) }

// site is the tests' one garden, and a database of the test's own.
type site struct {
	harness.Garden
	local    *testenv.Garden
	database string
	t        *testing.T
}

func newSite(t *testing.T) site {
	database, local := testenv.Postgres(t), localGarden.Get(t)
	return site{harness.Inspect(t, local.Admin), local, database, t}
}

func (s site) serve(flags ...string) *harness.Replica {
	s.t.Helper()
	return harness.Serve(s.t, append(flags, "--database-url", s.database, "--project", "dev",
		"--garden-kubeconfig", s.local.BrokerKubeconfig, "--management-kubeconfig", s.local.BrokerKubeconfig)...)
}

func (s site) tryKubectl(kubeconfig []byte, args ...string) (string, error) {
	dir := s.t.TempDir()
	require.NoError(s.t, os.WriteFile(filepath.Join(dir, "config"), kubeconfig, 0o600))
	args = append([]string{"kubectl", "--kubeconfig", filepath.Join(dir, "config"), "--cache-dir", dir}, args...)
	output, err := exec.Command(s.local.Binary, args...).CombinedOutput()
	return string(output), err
}

func (s site) kubectl(kubeconfig []byte, args ...string) string {
	s.t.Helper()
	output, err := s.tryKubectl(kubeconfig, args...)
	require.NoError(s.t, err, output)
	return output
}

// kubeconfig returns what is in an instance's Secret.
func (s site) kubeconfig(broker *harness.Replica, id string) []byte {
	s.t.Helper()
	secret := s.SecretOf(broker.Runtime(id).RuntimeID)
	require.NotNil(s.t, secret)
	return secret.Data["config"]
}
