//go:build e2e

package scenario

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

var (
	started *testenv.Garden
	// The tests share one garden, and take turns because some hold its whole project.
	localGarden = sync.OnceValues(func() (garden *testenv.Garden, err error) {
		started, err = testenv.StartLocalGarden("--shared-control-plane")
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

func newWorld(t *testing.T) *harness.World {
	database := testenv.Postgres(t)
	garden, err := localGarden()
	if errors.Is(err, testenv.ErrNoLocalGarden) {
		testenv.Skip(t, err.Error())
	}
	require.NoError(t, err)
	return harness.NewWorld(t, harness.Access{Admin: garden.Admin, Broker: garden.Broker}, database)
}
