//go:build e2e

package scenario

import (
	"testing"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// The tests share one garden, and take turns because some hold its whole project.
var localGarden = testenv.SharedGarden{Flags: []string{"--shared-control-plane"}}

func TestMain(m *testing.M) { localGarden.Main(m) }

func newWorld(t *testing.T) *harness.World {
	database, garden := testenv.Postgres(t), localGarden.Get(t)
	return harness.NewWorld(t, harness.Access{Admin: garden.Admin, Broker: garden.Broker}, database)
}
