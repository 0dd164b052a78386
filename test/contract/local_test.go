//go:build e2e

package contract

import (
	"testing"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

func TestLocalGarden(t *testing.T) {
	config := testenv.LocalGarden(t, "--shared-control-plane").Admin
	gardentest.New(t, config).EnsureKymaResource()
	runContract(t, config)
}
