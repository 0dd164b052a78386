//go:build !e2e

package scenario

import (
	"testing"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func newWorld(t *testing.T) *harness.World {
	t.Parallel()
	return harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
}
