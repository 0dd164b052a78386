// Package bootstrap fills an empty garden with what the broker needs: the sample landscape, and the
// rights that the charts grant.
package bootstrap

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	owner = client.FieldOwner("localgarden")
	// retryTimeout allows for admission, which refuses an object until its caches hold the objects that it
	// refers to.
	retryTimeout = 30 * time.Second
)

// Enforce applies objects in order, and overwrites other people's changes to them.
func Enforce(ctx context.Context, garden client.Client, objects ...client.Object) error {
	return applyAll(ctx, garden, objects, client.ForceOwnership)
}

// applyUnlessEdited applies objects in order, but skips any that conflict with someone's edit. A new release
// can therefore update them, while a version that a user added to a cloud profile survives a restart.
func applyUnlessEdited(ctx context.Context, garden client.Client, objects ...client.Object) error {
	return applyAll(ctx, garden, objects)
}

func applyAll(ctx context.Context, garden client.Client, objects []client.Object, options ...client.ApplyOption) error {
	options = append(options, owner)
	for _, object := range objects {
		manifest, err := manifestOf(garden, object)
		if err != nil {
			return err
		}
		if err := retry(ctx, func(ctx context.Context) error {
			err := garden.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest.DeepCopy()), options...)
			if apierrors.HasStatusCause(err, "FieldManagerConflict") {
				return nil
			}
			return err
		}); err != nil {
			return fmt.Errorf("apply %s %s: %w", manifest.GetKind(), manifest.GetName(), err)
		}
	}
	return nil
}

func manifestOf(garden client.Client, object client.Object) (*unstructured.Unstructured, error) {
	kind, err := garden.GroupVersionKindFor(object)
	if err != nil {
		return nil, err
	}
	manifest := &unstructured.Unstructured{}
	if manifest.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object); err != nil {
		return nil, err
	}
	manifest.SetGroupVersionKind(kind)
	unstructured.RemoveNestedField(manifest.Object, "status")
	return manifest, nil
}

// retry repeats attempt until it succeeds or retryTimeout passes, and returns its last error.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	var last error
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, retryTimeout, true, func(context.Context) (bool, error) {
		last = attempt(ctx) // not the poll's context, whose timeout would hide the real error
		return last == nil, nil
	})
	return last
}
