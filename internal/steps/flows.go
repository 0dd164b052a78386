// Package steps holds the steps that operations are made of, one a file, and the flows that put
// them in order.
package steps

import (
	"time"

	"github.com/trellis-broker/trellis/internal/garden"
	"github.com/trellis-broker/trellis/internal/management"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/process"
)

// Deps is the world that steps act on.
type Deps struct {
	Garden     *garden.Client
	Management *management.Client
	// KubeconfigLifetime is the lifetime asked for the kubeconfig in a runtime's Secret.
	KubeconfigLifetime time.Duration
}

// Flows returns the steps of each kind of operation.
func Flows(d Deps) map[model.Kind]process.Flow {
	return map[model.Kind]process.Flow{
		model.Provision: {
			createShoot{d},
			waitForShoot{d},
			syncKubeconfig{d},
		},
		model.Deprovision: {
			deleteShoot{d},
			waitForShootDeletion{d},
			deleteKubeconfig{d},
		},
	}
}
