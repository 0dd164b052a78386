// Package controllermanager runs the maintenance and hibernation controllers of Gardener's controller manager.
package controllermanager

import (
	"context"
	"errors"
	"slices"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	config "github.com/gardener/gardener/pkg/apis/config/controllermanager/v1alpha1"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/controllermanager/controller/shoot/hibernation"
	"github.com/gardener/gardener/pkg/controllermanager/controller/shoot/maintenance"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Add registers both controllers with Gardener's default settings. They use live, so the manager needs no
// further caches. Unless windows is true, a Shoot is maintained only when its annotation asks for that.
func Add(mgr manager.Manager, live client.Client, windows bool) error {
	schedules := &hibernation.Reconciler{Client: live}
	config.SetDefaults_ShootHibernationControllerConfiguration(&schedules.Config)

	maintainer := &maintenance.Reconciler{
		Client:   live,
		Clock:    clock.RealClock{},
		Recorder: mgr.GetEventRecorder(maintenance.ControllerName + "-controller"),
	}
	config.SetDefaults_ShootMaintenanceControllerConfiguration(&maintainer.Config)
	if windows {
		return errors.Join(schedules.AddToManager(mgr), maintainer.AddToManager(mgr))
	}
	return errors.Join(schedules.AddToManager(mgr), maintainOnRequest(mgr, maintainer))
}

// maintainOnRequest hides all Shoots from maintainer but those with the maintain annotation. Gardener draws a
// Shoot's window at random and maintains a new Shoot at once if that is open, which would change about one
// Shoot in thirty behind a test's back.
func maintainOnRequest(mgr manager.Manager, maintainer *maintenance.Reconciler) error {
	return builder.ControllerManagedBy(mgr).
		Named(maintenance.ControllerName).
		For(&gardener.Shoot{}, builder.WithPredicates(maintainer.ShootPredicate())).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			shoot := &gardener.Shoot{}
			if err := mgr.GetCache().Get(ctx, request.NamespacedName, shoot); err != nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			if !slices.Contains(helper.GetShootGardenerOperations(shoot.Annotations), constants.ShootOperationMaintain) {
				return reconcile.Result{}, nil
			}
			_, err := maintainer.Reconcile(ctx, request) // the result only asks for the next window
			return reconcile.Result{}, err
		}))
}
