package kubeapi

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// selector says which objects a list or a watch is about.
type selector struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

var everything = selector{labels: labels.Everything(), fields: fields.Everything()}

func newSelector(namespace string, options metav1.ListOptions) (selector, error) {
	byLabel, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseAndTransformSelector(options.FieldSelector, runtime.DefaultMetaV1FieldSelectorConversion)
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	return selector{namespace, byLabel, byField}, nil
}

func (s selector) matches(e *entry) bool {
	return (s.namespace == "" || s.namespace == e.key.Namespace) &&
		s.labels.Matches(e.labels) &&
		(s.fields.Empty() || s.fields.Matches(fields.Set{
			"metadata.name":      e.key.Name,
			"metadata.namespace": e.key.Namespace,
		}))
}
