package management

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

var kymaResource = schema.GroupVersionResource{Group: "operator.kyma-project.io", Version: "v1beta2", Resource: "kymas"}

// WriteKyma creates a runtime's Kyma resource, or updates its labels. It overwrites the channel and modules of
// an existing resource only if replace is true.
func (c *Client) WriteKyma(
	ctx context.Context, instance *model.Instance, config model.Config, domain string, replace bool,
) error {
	wanted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(config.Spec.Kyma)
	if err != nil {
		return err
	}
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(kymaResource.GroupVersion().WithKind("Kyma"))
	blank.SetName(instance.RuntimeID)
	var deleting bool
	set := func(kyma *unstructured.Unstructured) {
		setMetadata(kyma, instance, config, domain)
		deleting = kyma.GetDeletionTimestamp() != nil
		spec, exists := kyma.Object["spec"].(map[string]any)
		switch {
		case !exists:
			kyma.Object["spec"] = wanted
		case replace:
			spec["channel"] = wanted["channel"]
			spec["modules"] = wanted["modules"]
		}
	}
	err = c.call(ctx, func() error { return kube.Put(ctx, c.kymas, instance.RuntimeID, blank, set) })
	if err == nil && deleting {
		return errors.New("the one that is there is still being deleted")
	}
	return err
}

// DeleteKyma removes a runtime's Kyma resource, and returns an error for as long as it exists.
func (c *Client) DeleteKyma(ctx context.Context, runtimeID string) error {
	var left *unstructured.Unstructured
	err := c.call(ctx, func() (err error) {
		if err := kube.Remove(ctx, c.kymas, runtimeID, runtimeID); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		left, err = c.kymas.Get(ctx, runtimeID, metav1.GetOptions{})
		return err
	})
	switch {
	// Accept any 404 here: if the CRD is not installed, there is no such object either.
	case apierrors.IsNotFound(err), err == nil && !label.Owns(runtimeID, left):
		return nil
	case err == nil:
		return errors.New("the lifecycle manager has not let go of it yet")
	default:
		return err
	}
}

// kymas gives the dynamic client the methods of a typed one.
type kymas struct{ client dynamic.ResourceInterface }

func (k kymas) Get(ctx context.Context, name string, options metav1.GetOptions) (*unstructured.Unstructured, error) {
	return k.client.Get(ctx, name, options)
}

func (k kymas) Create(
	ctx context.Context, kyma *unstructured.Unstructured, options metav1.CreateOptions,
) (*unstructured.Unstructured, error) {
	return k.client.Create(ctx, kyma, options)
}

func (k kymas) Update(
	ctx context.Context, kyma *unstructured.Unstructured, options metav1.UpdateOptions,
) (*unstructured.Unstructured, error) {
	return k.client.Update(ctx, kyma, options)
}

func (k kymas) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return k.client.Delete(ctx, name, options)
}
