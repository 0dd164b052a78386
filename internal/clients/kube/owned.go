package kube

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/trellis-broker/trellis/internal/label"
)

// Resource is the part of a typed client that Put and Remove use.
type Resource[T Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// Put creates or updates an object of a runtime. Set is given the live object, or blank, which
// has only its name; what set leaves alone stays. Someone else's object is never changed.
func Put[T Object](ctx context.Context, resource Resource[T], runtimeID string, blank T, set func(T)) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, raced, func() error {
		object, err := resource.Get(ctx, blank.GetName(), metav1.GetOptions{})
		switch {
		case Gone(err):
			object = blank.DeepCopyObject().(T)
			set(object)
			label.Set{label.RuntimeID: runtimeID}.Apply(object)
			_, err = resource.Create(ctx, object, metav1.CreateOptions{})
		case err != nil:
		case !label.Owns(runtimeID, object):
			err = apierrors.NewBadRequest(fmt.Sprintf("%s exists without the label %s=%s, so it is someone else's",
				blank.GetName(), label.RuntimeID, runtimeID))
		default:
			set(object)
			_, err = resource.Update(ctx, object, metav1.UpdateOptions{})
		}
		return err
	})
}

// Remove deletes an object of a runtime, if there is one. Someone else's stays.
func Remove[T Object](ctx context.Context, resource Resource[T], runtimeID, name string) error {
	object, err := resource.Get(ctx, name, metav1.GetOptions{})
	if err == nil && label.Owns(runtimeID, object) {
		err = resource.Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(object.GetUID())}})
	}
	if Gone(err) {
		return nil
	}
	return err
}
