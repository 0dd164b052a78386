package gardenlet

import (
	"context"
	"errors"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// flowOf returns the steps of an operation. Each costs a write to the Shoot, so they are few.
func flowOf(kind gardener.LastOperationType) []step {
	// This step is never the last, so that gardener-apiserver has seen the CAs before anyone asks it for a
	// kubeconfig.
	publish := step{"Publishing the certificate authorities", (*operation).publishAuthorities}
	switch kind {
	case gardener.LastOperationTypeMigrate:
		return []step{
			{"Migrating the extensions", (*operation).migrateExtensions},
			{"Migrating the control plane", (*operation).migrateControlPlane},
			{"Saving the Shoot's state and leaving the seed", (*operation).leaveSeed},
		}
	case gardener.LastOperationTypeRestore:
		return []step{
			{"Restoring the control plane", (*operation).restoreControlPlane},
			publish,
			{"Restoring the extensions", (*operation).deployExtensions},
			{"Deleting the saved state", (*operation).deleteState},
		}
	case gardener.LastOperationTypeDelete:
		return []step{
			{"Deleting the extensions", (*operation).destroyExtensions},
			{"Deleting the control plane and its data", (*operation).destroyControlPlane},
		}
	default:
		return []step{
			{"Deploying the control plane", (*operation).deployControlPlane},
			publish,
			{"Deploying the extensions", (*operation).deployExtensions},
		}
	}
}

func (o *operation) deployControlPlane(ctx context.Context) error {
	if err := o.place.Prepare(ctx); err != nil {
		return err
	}
	status, err := o.place.DeployControlPlane(ctx, o.state)
	o.address = status.URL
	return err
}

func (o *operation) deployExtensions(ctx context.Context) error {
	return o.place.DeployExtensions(ctx, o.state)
}

func (o *operation) migrateExtensions(ctx context.Context) error {
	if err := o.place.Prepare(ctx); err != nil {
		return err
	}
	return o.place.MigrateExtensions(ctx)
}

func (o *operation) migrateControlPlane(ctx context.Context) error {
	return o.place.MigrateControlPlane(ctx)
}

func (o *operation) leaveSeed(ctx context.Context) error {
	if err := o.place.SaveState(ctx); err != nil {
		return err
	}
	return o.place.Remove(ctx)
}

func (o *operation) restoreControlPlane(ctx context.Context) (err error) {
	if o.state, err = o.place.LoadState(ctx); err != nil {
		return err
	}
	return o.deployControlPlane(ctx)
}

func (o *operation) deleteState(ctx context.Context) error { return o.seeds.DeleteState(ctx, o.key) }

func (o *operation) destroyExtensions(ctx context.Context) error {
	if o.place == nil {
		return nil
	}
	if err := o.place.Prepare(ctx); err != nil {
		return err
	}
	return o.place.DestroyExtensions(ctx)
}

func (o *operation) destroyControlPlane(ctx context.Context) error {
	if o.place != nil {
		if err := o.place.DestroyControlPlane(ctx); err != nil {
			return err
		}
	}
	return o.removeEverything(ctx, o.key)
}

// removeEverything bypasses the actuators, so no injected fault can block it.
func (g *Gardenlet) removeEverything(ctx context.Context, key client.ObjectKey) error {
	return errors.Join(
		g.seeds.RemoveAll(ctx, key.Name),
		g.clusters.Remove(ctx, key.Name),
		g.seeds.DeleteState(ctx, key),
		g.withdrawAuthorities(ctx, key),
	)
}
