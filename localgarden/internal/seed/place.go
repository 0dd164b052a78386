// Package seed manages a Shoot's namespace on a seed, and the ControlPlane and Extension resources in it. It
// uses Gardener's own components to do so.
package seed

import (
	"context"
	"errors"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	extensionutils "github.com/gardener/gardener/pkg/extensions"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

const (
	shootLabel = "localgarden/shoot"
	seedLabel  = "localgarden/seed"
)

// Seeds gives access to all seeds. Their resources are stored in the garden's own API server.
type Seeds struct {
	// Client reads from a cache that includes its own writes.
	Client client.Client
	// Live is for the kinds that are not worth a cache.
	Live client.Client
}

// Place is one Shoot's namespace on one seed.
type Place struct {
	Seeds
	shoot     *gardener.Shoot
	seed      string
	namespace string
}

// Place returns the Shoot's place on a seed, without creating the namespace. Gardener names that namespace by
// the technical ID alone. Here the seed's name is added, because all seeds share one API server.
func (s Seeds) Place(shoot *gardener.Shoot, seed string) *Place {
	return &Place{Seeds: s, shoot: shoot, seed: seed, namespace: gardenerutils.ComputeTechnicalID(landscape.Project, shoot) + "--" + seed}
}

// Prepare creates the namespace and the Secret and Cluster that actuators expect, and clears the errors of
// earlier operations.
func (p *Place) Prepare(ctx context.Context) error {
	if err := p.ensureNamespace(ctx); err != nil {
		return err
	}
	// The Secret stays empty, because there are no cloud credentials.
	credentials := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: constants.SecretNameCloudProvider}}
	if err := p.Live.Create(ctx, credentials); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err := p.syncCluster(ctx); err != nil {
		return err
	}
	return p.clearErrors(ctx)
}

func (p *Place) ensureNamespace(ctx context.Context) error {
	existing := &corev1.Namespace{}
	switch err := p.Client.Get(ctx, client.ObjectKey{Name: p.namespace}, existing); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case existing.DeletionTimestamp == nil && existing.Annotations[constants.ShootUID] == string(p.shoot.UID):
		return nil
	default:
		// It is half removed, or was left by an earlier Shoot of this name.
		if err := p.removeNamespace(ctx, p.namespace); err != nil {
			return err
		}
	}
	return p.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:        p.namespace,
		Labels:      map[string]string{constants.GardenRole: constants.GardenRoleShoot, shootLabel: p.shoot.Name, seedLabel: p.seed},
		Annotations: map[string]string{constants.ShootUID: string(p.shoot.UID)},
	}})
}

// syncCluster writes the Cluster resource, from which actuators learn about the Shoot.
func (p *Place) syncCluster(ctx context.Context) error {
	profile, err := gardenerutils.GetCloudProfile(ctx, p.Client, p.shoot)
	if err != nil {
		return err
	}
	seed := &gardener.Seed{}
	if err := p.Client.Get(ctx, client.ObjectKey{Name: p.seed}, seed); err != nil {
		return err
	}
	// Gardener's controllers skip a Failed Shoot, and this copy may be from before a retry began.
	shoot := p.shoot.DeepCopy()
	shoot.Status.LastOperation, shoot.Status.LastErrors = nil, nil
	return extensionutils.SyncClusterResourceToSeed(ctx, p.Client, p.namespace, shoot, profile, seed)
}

// clearErrors removes old errors from the resources, so that a wait does not mistake one for the result of
// this attempt.
func (p *Place) clearErrors(ctx context.Context) error {
	objects, err := p.resources(ctx, p.namespace)
	for _, object := range objects {
		if object.GetExtensionStatus().GetLastError() != nil {
			patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
			object.GetExtensionStatus().SetLastError(nil)
			err = errors.Join(err, client.IgnoreNotFound(p.Client.Status().Patch(ctx, object, patch)))
		}
	}
	return err
}

// resources returns a namespace's ControlPlane and Extensions.
func (s Seeds) resources(ctx context.Context, namespace string) ([]extensions.Object, error) {
	var (
		planes extensions.ControlPlaneList
		others extensions.ExtensionList
	)
	in := client.InNamespace(namespace)
	if err := errors.Join(s.Client.List(ctx, &planes, in), s.Client.List(ctx, &others, in)); err != nil {
		return nil, err
	}
	var objects []extensions.Object
	for i := range planes.Items {
		objects = append(objects, &planes.Items[i])
	}
	for i := range others.Items {
		objects = append(objects, &others.Items[i])
	}
	return objects, nil
}
