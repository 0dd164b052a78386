// Package gardenlet does for the project's Shoots what Gardener's scheduler and gardenlet would:
// it binds each to a seed, gives it a cluster, and reports on both in the Shoot's status.
package gardenlet

import (
	"context"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/trellis-broker/trellis/internal/landscape"
	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
)

// workers is how many Shoots are worked on at once. An operation keeps its worker while it waits.
const workers = 32

// Gardenlet reconciles Shoots.
type Gardenlet struct {
	manager manager.Manager
	// live goes to the API server. cached may lag, so nothing is written on its word alone.
	live     client.Client
	cached   client.Reader
	clusters cluster.Pool
}

// New returns a gardenlet for the garden that config reaches.
func New(config *rest.Config, clusters cluster.Pool) (*Gardenlet, error) {
	mgr, err := manager.New(config, manager.Options{
		Scheme:  kubernetes.GardenScheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{ByObject: map[client.Object]cache.ByObject{
			&gardener.Shoot{}:   {Namespaces: map[string]cache.Config{landscape.Namespace: {}}},
			&corev1.Namespace{}: {Field: fields.OneTermEqualSelector("metadata.name", landscape.Namespace)},
		}},
	})
	if err != nil {
		return nil, err
	}
	live, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return nil, err
	}
	g := &Gardenlet{manager: mgr, live: live, cached: mgr.GetCache(), clusters: clusters}

	return g, builder.ControllerManagedBy(mgr).
		For(&gardener.Shoot{}).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(
			func(ctx context.Context, _ client.Object) []reconcile.Request { return g.everyShoot(ctx) })).
		WatchesRawSource(source.Func(g.watchClusters)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
		}).
		Complete(g)
}

// Run works until ctx ends. The clusters keep running.
func (g *Gardenlet) Run(ctx context.Context) error { return g.manager.Start(ctx) }

func (g *Gardenlet) watchClusters(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	go func() {
		for {
			select {
			case <-g.clusters.Changes():
				for _, request := range g.everyShoot(ctx) {
					queue.Add(request)
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return nil
}

// everyShoot includes Shoots that are gone but have left a cluster.
func (g *Gardenlet) everyShoot(ctx context.Context) []reconcile.Request {
	var shoots gardener.ShootList
	if err := g.cached.List(ctx, &shoots, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Listing Shoots")
	}
	names := g.clusters.Owners()
	for i := range shoots.Items {
		names = append(names, shoots.Items[i].Name)
	}
	requests := make([]reconcile.Request, len(names))
	for i, name := range names {
		requests[i].NamespacedName = types.NamespacedName{Namespace: landscape.Namespace, Name: name}
	}
	return requests
}
