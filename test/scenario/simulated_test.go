//go:build !e2e

package scenario

import (
	"flag"
	"testing"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// TestMain runs more tests at once than there are cores, unless told otherwise: these mostly wait.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	m.Run()
}

func newWorld(t *testing.T) *harness.World {
	t.Parallel()
	return harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
}
