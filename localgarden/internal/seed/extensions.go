package seed

import (
	"context"
	"slices"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/component/extensions/extension"
	extensionutils "github.com/gardener/gardener/pkg/extensions"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// enabled returns the Shoot's extensions by type. None sets a lifecycle, so Gardener's component deploys them
// after the API server, and deletes and migrates them before it.
func enabled(shoot *gardener.Shoot, registrations []gardener.ControllerRegistration) map[string]extension.Extension {
	wanted := map[string]extension.Extension{}
	for _, registration := range registrations {
		for _, resource := range registration.Spec.Resources {
			if resource.Kind != extensions.ExtensionResource {
				continue
			}
			on := slices.Contains(resource.AutoEnable, gardener.ClusterTypeShoot) &&
				(!helper.IsWorkerless(shoot) || ptr.Deref(resource.WorkerlessSupported, false))
			e := extension.Extension{Timeout: ptr.Deref(resource.ReconcileTimeout, metav1.Duration{Duration: extension.DefaultTimeout}).Duration}
			e.Name, e.Spec.Type = resource.Type, resource.Type
			for _, asked := range shoot.Spec.Extensions {
				if asked.Type == resource.Type {
					on, e.Spec.ProviderConfig = !ptr.Deref(asked.Disabled, false), asked.ProviderConfig
				}
			}
			if on {
				wanted[resource.Type] = e
			}
		}
	}
	return wanted
}

func (p *Place) extensions(ctx context.Context) (extension.Interface, error) {
	var registrations gardener.ControllerRegistrationList
	if err := p.Client.List(ctx, &registrations); err != nil {
		return nil, err
	}
	values := &extension.Values{Namespace: p.namespace, Extensions: enabled(p.shoot, registrations.Items)}
	return extension.New(logr.Discard(), p.Client, values, waitInterval, extension.DefaultSevereThreshold, extension.DefaultTimeout), nil
}

// DeployExtensions reconciles the enabled extensions, or restores them if there is a state, and
// deletes the rest. It waits for both.
func (p *Place) DeployExtensions(ctx context.Context, state *gardener.ShootState) error {
	all, err := p.extensions(ctx)
	if err != nil {
		return err
	}
	if err := p.finishDeletions(ctx, all.Extensions()); err != nil {
		return err
	}
	if state != nil {
		err = all.RestoreAfterKubeAPIServer(ctx, state)
	} else {
		err = all.DeployAfterKubeAPIServer(ctx)
	}
	if err != nil {
		return flatten(err)
	}
	if err := all.DeleteStaleResources(ctx); err != nil {
		return flatten(err)
	}
	if err := p.await(ctx, extensions.ExtensionResource, all.WaitAfterKubeAPIServer); err != nil {
		return err
	}
	return p.await(ctx, extensions.ExtensionResource, all.WaitCleanupStaleResources)
}

// finishDeletions completes the deletion of extensions that were enabled again while they were being deleted,
// so that they can be created again.
func (p *Place) finishDeletions(ctx context.Context, wanted map[string]extension.Extension) error {
	inTheWay := func(object extensions.Object) bool {
		_, ok := wanted[object.GetName()]
		return ok && object.GetDeletionTimestamp() != nil
	}
	if err := extensionutils.DeleteExtensionObjects(ctx, p.Client, &extensions.ExtensionList{}, p.namespace, inTheWay); err != nil {
		return flatten(err)
	}
	return p.await(ctx, extensions.ExtensionResource, func(ctx context.Context) error {
		return extensionutils.WaitUntilExtensionObjectsDeleted(ctx, p.Client, logr.Discard(), &extensions.ExtensionList{},
			extensions.ExtensionResource, p.namespace, waitInterval, extension.DefaultTimeout, inTheWay)
	})
}

// MigrateExtensions waits until the actuator has migrated every enabled extension.
func (p *Place) MigrateExtensions(ctx context.Context) error {
	all, err := p.extensions(ctx)
	if err != nil {
		return err
	}
	if err := all.MigrateBeforeKubeAPIServer(ctx); err != nil {
		return flatten(err)
	}
	return p.await(ctx, extensions.ExtensionResource, all.WaitMigrateBeforeKubeAPIServer)
}

// DestroyExtensions waits until all extensions are gone.
func (p *Place) DestroyExtensions(ctx context.Context) error {
	all, err := p.extensions(ctx)
	if err != nil {
		return err
	}
	if err := all.Destroy(ctx); err != nil {
		return flatten(err)
	}
	return p.await(ctx, extensions.ExtensionResource, all.WaitCleanup)
}
