// Package actuator stands in for the provider and extension controllers of every seed. Gardener's controller
// libraries implement the extension protocol; the actuators here run API servers and publish configs.
package actuator

import (
	"errors"
	"time"

	"github.com/gardener/gardener/extensions/pkg/controller/controlplane"
	"github.com/gardener/gardener/extensions/pkg/controller/extension"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
	"github.com/trellis-broker/trellis/localgarden/internal/fault"
)

const (
	// APIVersion marks the provider statuses and states of the local garden.
	APIVersion = "local.provider.extensions.gardener.cloud/v1alpha1"

	// workers is high because a hanging reconcile keeps its worker even after the Shoot has failed. The
	// gardenlet's own worker count limits the real work.
	workers = 1024
)

// dependencies are shared by both actuators.
type dependencies struct {
	// seed reads from a cache that includes this client's own writes.
	seed client.Client
	// garden reads from the API server.
	garden   client.Reader
	clusters cluster.Pool
	faults   *fault.Injector
}

// Add registers one controller for ControlPlanes and one for Extensions, each for all types.
func Add(mgr manager.Manager, clusters cluster.Pool, faults *fault.Injector) error {
	t := dependencies{seed: mgr.GetClient(), garden: mgr.GetAPIReader(), clusters: clusters, faults: faults}
	return errors.Join(
		add(mgr, &extensions.ControlPlane{}, controlplane.NewReconciler(mgr, controlPlanes{t})),
		add(mgr, &extensions.Extension{}, extension.NewReconciler(mgr, extension.AddArgs{Actuator: publisher{t}, FinalizerSuffix: "localgarden"})),
	)
}

func add(mgr manager.Manager, kind extensions.Object, reconciler reconcile.Reconciler) error {
	// Gardener's own predicates would treat each status update of a failing Migrate or Restore as a new
	// request.
	asked := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return requestOf(e.ObjectOld) != requestOf(e.ObjectNew) || (asksToReconcile(e.ObjectNew) && !asksToReconcile(e.ObjectOld))
	}}
	return builder.ControllerManagedBy(mgr).
		For(kind, builder.WithPredicates(asked)).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](250*time.Millisecond, 5*time.Second),
		}).
		Complete(dispatcher{seed: mgr.GetClient(), kind: kind, reconciler: reconciler})
}
