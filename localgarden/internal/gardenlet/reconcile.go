package gardenlet

import (
	"context"
	"errors"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Reconcile does what one Shoot needs next.
func (g *Gardenlet) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	err := g.reconcile(ctx, request.NamespacedName)
	if pause, ok := errors.AsType[tooEarlyError](err); ok {
		return reconcile.Result{RequeueAfter: pause.left}, nil
	}
	// No requeue is needed: either the interrupting change has enqueued the Shoot, or the garden is stopping.
	if errors.Is(err, errInterrupted) || errors.Is(ctx.Err(), context.Canceled) {
		err = nil
	}
	return reconcile.Result{}, err
}

func (g *Gardenlet) reconcile(ctx context.Context, key client.ObjectKey) error {
	if shoot, next, err := read(ctx, g.cached, key); err == nil && g.idle(shoot, next) {
		return nil
	}
	shoot, next, err := read(ctx, g.live, key)
	if apierrors.IsNotFound(err) {
		// Someone may have removed the finalizer by hand.
		return g.removeEverything(ctx, key)
	}
	if err != nil {
		return err
	}

	switch next {
	case schedule:
		return g.schedule(ctx, shoot)
	case build:
		if err := g.adopt(ctx, shoot); err != nil {
			return err
		}
		if err := g.acceptRotations(ctx, shoot); err != nil {
			return err
		}
		return g.operate(ctx, shoot, build, buildType(shoot))
	case observe:
		return g.patchStatus(ctx, shoot, g.refreshHealth)
	case backOff:
		return g.retryLater(ctx, shoot)
	case tearDown:
		return g.operate(ctx, shoot, tearDown, gardener.LastOperationTypeDelete)
	case release:
		// The status may have been written by hand, so resources may still exist.
		if err := g.removeEverything(ctx, key); err != nil {
			return err
		}
		return client.IgnoreNotFound(g.editFinalizer(ctx, shoot, controllerutil.RemoveFinalizer))
	default:
		return nil
	}
}

func read(ctx context.Context, from client.Reader, key client.ObjectKey) (*gardener.Shoot, action, error) {
	shoot, namespace := &gardener.Shoot{}, &corev1.Namespace{}
	if err := from.Get(ctx, key, shoot); err != nil {
		return nil, leaveAlone, err
	}
	if err := from.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace); err != nil {
		return nil, leaveAlone, err
	}
	return shoot, decide(shoot, namespace), nil
}

// idle reports whether there is nothing to write. This saves one live read for each Shoot of a large fleet.
func (g *Gardenlet) idle(shoot *gardener.Shoot, next action) bool {
	if next != observe {
		return next == leaveAlone
	}
	refreshed := shoot.DeepCopy()
	g.refreshHealth(refreshed)
	return equality.Semantic.DeepEqual(shoot.Status, refreshed.Status)
}

// adopt adds a new Shoot to the faults that wait for one, and gives it the finalizer.
func (g *Gardenlet) adopt(ctx context.Context, shoot *gardener.Shoot) error {
	if controllerutil.ContainsFinalizer(shoot, gardener.GardenerName) {
		return nil
	}
	if err := g.faults.Enlist(ctx, shoot.Name); err != nil {
		return err
	}
	return g.editFinalizer(ctx, shoot, controllerutil.AddFinalizer)
}

func (g *Gardenlet) editFinalizer(ctx context.Context, shoot *gardener.Shoot, edit func(client.Object, string) bool) error {
	before := shoot.DeepCopy()
	if !edit(shoot, gardener.GardenerName) {
		return nil
	}
	return g.live.Patch(ctx, shoot, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// patchStatus fails with a conflict if the Shoot has changed, so it never overwrites a status that someone
// wrote after marking the Shoot as ignored. On success, shoot holds what the garden stored.
func (g *Gardenlet) patchStatus(ctx context.Context, shoot *gardener.Shoot, edit func(*gardener.Shoot)) error {
	before := shoot.DeepCopy()
	edit(shoot)
	if equality.Semantic.DeepEqual(before.Status, shoot.Status) {
		return nil
	}
	return g.live.Status().Patch(ctx, shoot, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
