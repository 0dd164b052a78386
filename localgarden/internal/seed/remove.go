package seed

import (
	"context"
	"errors"
	"fmt"

	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var dropFinalizers = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))

// Remove deletes the namespace and everything in it, bypassing the actuators.
func (p *Place) Remove(ctx context.Context) error { return p.removeNamespace(ctx, p.namespace) }

// RemoveAll is Remove on every seed, for a Shoot that may be gone.
func (s Seeds) RemoveAll(ctx context.Context, shoot string) error {
	var namespaces corev1.NamespaceList
	err := s.Client.List(ctx, &namespaces, client.MatchingLabels{shootLabel: shoot})
	for _, namespace := range namespaces.Items {
		err = errors.Join(err, s.removeNamespace(ctx, namespace.Name))
	}
	return err
}

// Owner names the Shoot that a namespace was made for, if any.
func Owner(namespace client.Object) string { return namespace.GetLabels()[shootLabel] }

// removeNamespace empties and finalizes the namespace itself. Kubernetes' namespace controller would wait five
// seconds and then list every kind of resource, which is too slow for a large fleet.
func (s Seeds) removeNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	if namespace.DeletionTimestamp == nil {
		if err := s.Client.Delete(ctx, namespace); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if err := s.empty(ctx, name); err != nil {
		return fmt.Errorf("empty the namespace %s: %w", name, err)
	}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	namespace.Spec.Finalizers = nil
	return client.IgnoreNotFound(s.Client.SubResource("finalize").Update(ctx, namespace))
}

func (s Seeds) empty(ctx context.Context, namespace string) error {
	objects, err := s.resources(ctx, namespace)
	for _, object := range objects {
		// Delete first, because a controller cannot add its finalizer back to an object that is being deleted.
		err = errors.Join(err,
			client.IgnoreNotFound(s.Client.Delete(ctx, object)),
			client.IgnoreNotFound(s.Client.Patch(ctx, object, dropFinalizers)))
	}
	err = errors.Join(err, client.IgnoreNotFound(s.Client.Delete(ctx, &extensions.Cluster{ObjectMeta: metav1.ObjectMeta{Name: namespace}})))
	for _, kind := range []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{}} {
		err = errors.Join(err, s.Live.DeleteAllOf(ctx, kind, client.InNamespace(namespace)))
	}
	return err
}
