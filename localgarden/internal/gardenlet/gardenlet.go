// Package gardenlet does for the project's Shoots what Gardener's scheduler and gardenlet would:
// it binds each to a seed, has its cluster built there, and reports on both in the Shoot's status.
package gardenlet

import (
	"context"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
	"github.com/trellis-broker/trellis/localgarden/internal/fault"
	"github.com/trellis-broker/trellis/localgarden/internal/seed"
)

// workers is how many Shoots are worked on at once. An operation keeps its worker while it waits.
const workers = 32

// Gardenlet reconciles Shoots.
type Gardenlet struct {
	// live reads from the API server. cached may be stale, so no write is based on it alone.
	live     client.Client
	cached   client.Reader
	seeds    seed.Seeds
	clusters cluster.Pool
	faults   *fault.Injector
}

// Add registers the gardenlet with a manager whose client sees its own writes.
func Add(mgr manager.Manager, live client.Client, clusters cluster.Pool, faults *fault.Injector) error {
	g := &Gardenlet{
		live: live, cached: mgr.GetCache(), seeds: seed.Seeds{Client: mgr.GetClient(), Live: live},
		clusters: clusters, faults: faults,
	}
	return builder.ControllerManagedBy(mgr).
		For(&gardener.Shoot{}).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(g.shootsOf)).
		WatchesRawSource(source.Func(g.watchClusters)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
		}).
		Complete(g)
}

// shootsOf maps a namespace to the Shoots to reconcile. A namespace on a seed may belong to a Shoot that is
// gone.
func (g *Gardenlet) shootsOf(ctx context.Context, namespace client.Object) []reconcile.Request {
	if namespace.GetName() == landscape.Namespace {
		return g.everyShoot(ctx)
	}
	if owner := seed.Owner(namespace); owner != "" && namespace.GetDeletionTimestamp() == nil {
		return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: landscape.Namespace, Name: owner}}}
	}
	return nil
}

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

// everyShoot returns all Shoots, including deleted ones that have left a cluster behind.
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
