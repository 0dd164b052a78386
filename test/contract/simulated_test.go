package contract

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/simulator"
)

func TestSimulatedGarden(t *testing.T) {
	g, err := simulator.Start(simulator.Options{Pace: 20 * time.Millisecond})
	require.NoError(t, err)
	t.Cleanup(g.Close)
	runContract(t, g.Config())
}
