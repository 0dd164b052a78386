//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

var (
	started     *testenv.Garden
	localGarden = sync.OnceValues(func() (garden *testenv.Garden, err error) {
		started, err = testenv.StartLocalGarden()
		return started, err
	})
)

func TestMain(m *testing.M) {
	code := m.Run()
	if started != nil {
		if err := started.Stop(); err != nil {
			fmt.Println(err)
			code = 1
		}
	}
	os.Exit(code)
}

// site is the tests' one garden, and a database of the test's own.
type site struct {
	harness.Garden
	local    *testenv.Garden
	database string
	t        *testing.T
}

func newSite(t *testing.T) site {
	database := testenv.Postgres(t)
	local, err := localGarden()
	if errors.Is(err, testenv.ErrNoLocalGarden) {
		testenv.Skip(t, err.Error())
	}
	require.NoError(t, err)
	return site{harness.Inspect(t, local.Admin), local, database, t}
}

func (s site) serve() *harness.Replica {
	s.t.Helper()
	return harness.Serve(s.t, "--database-url", s.database, "--project", "dev",
		"--garden-kubeconfig", s.local.BrokerKubeconfig, "--management-kubeconfig", s.local.BrokerKubeconfig)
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
