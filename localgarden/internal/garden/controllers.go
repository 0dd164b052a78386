package garden

import (
	"context"
	"errors"
	"fmt"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	corev1 "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/localgarden/internal/actuator"
	"github.com/trellis-broker/trellis/localgarden/internal/controllermanager"
	"github.com/trellis-broker/trellis/localgarden/internal/fault"
	"github.com/trellis-broker/trellis/localgarden/internal/gardenlet"
)

// newScheme knows the types of a garden and of a seed, since one API server is both.
func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(kubernetes.AddGardenSchemeToScheme(scheme), extensions.AddToScheme(scheme), apiextensions.AddToScheme(scheme))
}

// startControllers runs the gardenlet, the actuators, and Gardener's maintenance and hibernation controllers.
func (g *garden) startControllers(ctx context.Context) error {
	mgr, err := manager.New(g.kube.Admin.Config(), manager.Options{
		Scheme:  g.client.Scheme(),
		Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&gardener.Shoot{}:   {Namespaces: map[string]cache.Config{landscape.Namespace: {}}},
				&corev1.ConfigMap{}: {Namespaces: map[string]cache.Config{fault.Namespace: {}}},
			},
		},
		// The gardenlet and the actuators share this client. Each sees the other's writes in the cache, so
		// polling it is cheap.
		Client: client.Options{Cache: &client.CacheOptions{EnableReadYourWritesConsistency: new(true)}},
	})
	if err != nil {
		return fmt.Errorf("start the gardenlet: %w", err)
	}
	faults := fault.NewInjector(mgr.GetClient())
	if err := errors.Join(
		gardenlet.Add(mgr, g.client, g.clusters, faults),
		actuator.Add(mgr, g.clusters, faults),
		controllermanager.Add(mgr, g.client, g.options.MaintenanceWindows),
	); err != nil {
		return fmt.Errorf("start the gardenlet: %w", err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := mgr.Start(ctx); err != nil {
			g.abort(fmt.Errorf("the gardenlet stopped: %w", err))
		}
	}()
	g.stops = append(g.stops, func() { <-done })
	return nil
}
