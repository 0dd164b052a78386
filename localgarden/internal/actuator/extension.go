package actuator

import (
	"context"
	"errors"

	extensionscontroller "github.com/gardener/gardener/extensions/pkg/controller"
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/localgarden/internal/fault"
)

const (
	shootLabel = "localgarden/shoot"
	typeLabel  = "localgarden/extension"
	configKey  = "config.json"
)

// configName has the Shoot's name in it because Shoots may share a cluster.
func configName(shoot, extensionType string) string { return shoot + "." + extensionType }

// publisher stands in for every extension. It writes the extension's config to a ConfigMap in the cluster, and
// enforces nothing.
type publisher struct{ dependencies }

func (a publisher) Reconcile(ctx context.Context, _ logr.Logger, extension *extensions.Extension) error {
	return a.publish(ctx, extension, fault.Reconcile)
}

func (a publisher) Restore(ctx context.Context, _ logr.Logger, extension *extensions.Extension) error {
	return a.publish(ctx, extension, fault.Restore)
}

// Migrate has no state to save, because the ConfigMap moves with the cluster's data.
func (a publisher) Migrate(ctx context.Context, _ logr.Logger, extension *extensions.Extension) error {
	_, err := a.begin(ctx, extension, fault.Migrate)
	return err
}

func (a publisher) Delete(ctx context.Context, _ logr.Logger, extension *extensions.Extension) error {
	shoot, err := a.begin(ctx, extension, fault.Delete)
	if err != nil {
		return err
	}
	c := a.clusters.Find(shoot.Name, shoot.UID)
	if c == nil {
		return nil
	}
	admin := c.State().Admin
	if admin == nil {
		return nil // sweepConfigs deletes it when the cluster next runs
	}
	return deleteConfig(ctx, admin, configName(shoot.Name, extension.Spec.Type))
}

// ForceDelete does nothing, because the ConfigMap is deleted with the cluster.
func (publisher) ForceDelete(context.Context, logr.Logger, *extensions.Extension) error { return nil }

// begin returns the extension's Shoot, after applying any injected fault.
func (a publisher) begin(ctx context.Context, extension *extensions.Extension, on fault.Operation) (*gardener.Shoot, error) {
	of, err := extensionscontroller.GetCluster(ctx, a.seed, extension.Namespace)
	if err != nil {
		return nil, err
	}
	return of.Shoot, a.faults.Strike(ctx, of.Shoot.Name, fault.Site{Extension: extension.Spec.Type, On: on})
}

func (a publisher) publish(ctx context.Context, extension *extensions.Extension, on fault.Operation) error {
	shoot, err := a.begin(ctx, extension, on)
	if err != nil || helper.HibernationIsEnabled(shoot) {
		return err // waking up reconciles every extension
	}
	c := a.clusters.Find(shoot.Name, shoot.UID)
	if c == nil {
		return errors.New("the Shoot has no cluster")
	}
	state, err := await(ctx, c)
	if err != nil {
		return err
	}
	if state.Admin == nil {
		return errors.New("the cluster is still hibernated")
	}

	config := "{}"
	if given := extension.Spec.ProviderConfig; given != nil {
		config = string(given.Raw)
	}
	configMap := coreapply.ConfigMap(configName(shoot.Name, extension.Spec.Type), metav1.NamespaceSystem).
		WithLabels(map[string]string{shootLabel: shoot.Name, typeLabel: extension.Spec.Type}).
		WithData(map[string]string{configKey: config})
	_, err = state.Admin.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "localgarden", Force: true})
	return err
}

// sweepConfigs deletes the ConfigMaps of extensions that were deleted while the cluster was down.
func (t dependencies) sweepConfigs(ctx context.Context, admin kubernetes.Interface, shoot, seedNamespace string) error {
	published, err := admin.CoreV1().ConfigMaps(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: shootLabel + "=" + shoot})
	if err != nil {
		return err
	}
	for _, configMap := range published.Items {
		err := t.seed.Get(ctx, client.ObjectKey{Namespace: seedNamespace, Name: configMap.Labels[typeLabel]}, &extensions.Extension{})
		if apierrors.IsNotFound(err) {
			err = deleteConfig(ctx, admin, configMap.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func deleteConfig(ctx context.Context, admin kubernetes.Interface, name string) error {
	return client.IgnoreNotFound(admin.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, name, metav1.DeleteOptions{}))
}
