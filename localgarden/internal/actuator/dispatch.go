package actuator

import (
	"context"
	"time"

	extensionscontroller "github.com/gardener/gardener/extensions/pkg/controller"
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// supersedeCheck is how often a running reconcile checks whether the gardenlet has made a newer request.
const supersedeCheck = 100 * time.Millisecond

// request identifies one request of the gardenlet to a resource.
type request struct {
	uid       types.UID
	timestamp string
	deleting  bool
}

func requestOf(object client.Object) request {
	return request{object.GetUID(), object.GetAnnotations()[constants.GardenerTimestamp], object.GetDeletionTimestamp() != nil}
}

func asksToReconcile(object client.Object) bool {
	return object.GetAnnotations()[constants.GardenerOperation] == constants.GardenerOperationReconcile
}

func operationType(object extensions.Object) gardener.LastOperationType {
	meta := metav1.ObjectMeta{Annotations: object.GetAnnotations(), DeletionTimestamp: object.GetDeletionTimestamp()}
	return helper.ComputeOperationType(meta, object.GetExtensionStatus().GetLastOperation())
}

// Refusal returns the resource's last error if it belongs to the current request and is not retryable. The
// actuator then does nothing until the next request, so one injected fault fails exactly one operation.
func Refusal(object extensions.Object) *gardener.LastError {
	status := object.GetExtensionStatus()
	last, failure := status.GetLastOperation(), status.GetLastError()
	if last == nil || failure == nil || last.State != gardener.LastOperationStateError || last.Type != operationType(object) ||
		asksToReconcile(object) || !helper.HasNonRetryableErrorCode(*failure) {
		return nil
	}
	return failure
}

// hasPendingRequest reports whether the resource has a request that is still to be worked on.
func hasPendingRequest(object extensions.Object) bool {
	annotations, last := object.GetAnnotations(), object.GetExtensionStatus().GetLastOperation()
	switch {
	case Refusal(object) != nil:
		return false
	case annotations[constants.GardenerOperation] != "", object.GetDeletionTimestamp() != nil:
		return true
	case annotations[constants.ConfirmationDeletion] != "":
		return false // the gardenlet is about to delete it
	default:
		return last == nil || last.State != gardener.LastOperationStateSucceeded
	}
}

// dispatcher runs one of Gardener's reconcilers for each request, until another supersedes it.
type dispatcher struct {
	seed       client.Client
	kind       extensions.Object
	reconciler reconcile.Reconciler
}

func (d dispatcher) Reconcile(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	object, err := d.get(ctx, key)
	if err != nil || !hasPendingRequest(object) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if err := d.clearLastResult(ctx, object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}

	working, supersede := context.WithCancel(ctx)
	defer supersede()
	asked := requestOf(object)
	go wait.UntilWithContext(working, func(ctx context.Context) {
		if now, err := d.get(ctx, key); apierrors.IsNotFound(err) || (err == nil && requestOf(now) != asked) {
			supersede()
		}
	}, supersedeCheck)

	result, err := d.reconciler.Reconcile(working, key)
	if working.Err() != nil {
		return reconcile.Result{}, nil // the new request is in the queue
	}
	return result, err
}

func (d dispatcher) get(ctx context.Context, key reconcile.Request) (extensions.Object, error) {
	object := d.kind.DeepCopyObject().(extensions.Object)
	return object, d.seed.Get(ctx, key.NamespacedName, object)
}

// clearLastResult resets the status before Gardener's reconciler removes the operation annotation. Results
// have timestamps in whole seconds, so a waiter could otherwise mistake an older result from the same second
// for the result of this request.
func (d dispatcher) clearLastResult(ctx context.Context, object extensions.Object) error {
	if !asksToReconcile(object) || object.GetExtensionStatus().GetLastOperation() == nil {
		return nil
	}
	return extensionscontroller.NewStatusUpdater(d.seed).ProcessingCustom(ctx, log.FromContext(ctx), object, operationType(object),
		"Accepted the request", func(status extensions.Status) error {
			status.SetLastError(nil)
			return nil
		})
}
