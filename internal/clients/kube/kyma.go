package kube

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trellis-broker/trellis/internal/model"
)

// KymaResource is served by the management cluster, and by each runtime that the lifecycle manager has reached.
var KymaResource = schema.GroupVersionResource{Group: "operator.kyma-project.io", Version: "v1beta2", Resource: "kymas"}

// KymaSpec returns the channel and modules of a Kyma resource.
func KymaSpec(object *unstructured.Unstructured) (kyma model.Kyma, err error) {
	spec, _ := object.Object["spec"].(map[string]any)
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &kyma)
	return kyma, err
}
