// Package steps holds the steps that operations are made of, one a file, and the flows that put
// them in order.
package steps

import (
	"log/slog"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/clients/workload"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// Deps is the world that steps act on.
type Deps struct {
	Garden     *garden.Client
	Management *management.Client
	Clusters   *workload.Clusters
	// KubeconfigLifetime is the lifetime asked for the kubeconfig in a runtime's Secret.
	KubeconfigLifetime time.Duration
	// NamedAccounts are those that a plan names, which no pool may dedicate to a tenant.
	NamedAccounts []string
	Logger        *slog.Logger
}

// Names returns the name of every step, those that only upkeep runs included.
func Names() []string {
	names := []string{revokeBindings{}.Name(), noteVersion{}.Name(), syncHibernation{}.Name()}
	for _, flow := range Flows(Deps{}) {
		for _, step := range flow {
			names = append(names, step.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Flows returns the steps of each kind of operation.
func Flows(d Deps) map[model.Kind]engine.Flow {
	return map[model.Kind]engine.Flow{
		model.Provision: {
			claimAccount{d},
			createShoot{d},
			waitForShoot{d},
			syncKubeconfig{d},
			syncAdministrators{d},
			applyKyma{d},
		},
		model.Update: {
			updateShoot{d},
			waitForShootUpgrade{d},
			syncKubeconfig{d},
			syncAdministrators{d},
			applyKyma{d},
		},
		model.Migrate: {
			rebindShoot{d},
			waitForMigration{d},
			syncKubeconfig{d},
		},
		model.Deprovision: {
			deleteKyma{d},
			deleteShoot{d},
			waitForShootDeletion{d},
			releaseAccount{d},
			deleteOIDCConfig{d},
			deleteKubeconfig{d},
		},
	}
}
