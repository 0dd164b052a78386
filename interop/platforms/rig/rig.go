// Package rig is what the suites of the real platforms share: a local garden, PostgreSQL, the built broker, and a
// way to run a platform's programs.
package rig

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
)

// Rig is the servers that last for a whole suite.
type Rig struct {
	// Garden has one control plane for all Shoots.
	Garden *testenv.Garden

	postgres *testenv.PostgresServer
}

// Start starts a garden and PostgreSQL, which last as long as the test. It fails the test if a program is missing,
// or if the network has more than loopback.
func Start(t *testing.T) *Rig {
	t.Helper()
	requireLoopbackOnly(t)
	t.Setenv(testenv.EnvNoSkip, "1")
	postgres, err := testenv.StartPostgres(testenv.PostgresOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, postgres.Stop()) })
	return &Rig{Garden: testenv.LocalGarden(t, "--shared-control-plane"), postgres: postgres}
}

// NewDatabase returns the URL of an empty database that lasts as long as the test.
func (r *Rig) NewDatabase(t *testing.T) string {
	t.Helper()
	return testenv.PostgresOn(t, r.postgres.URL)
}

func (r *Rig) localGarden(args ...string) (string, error) {
	output, err := exec.Command(r.Garden.Binary, args...).CombinedOutput()
	return string(output), err
}
