package furnish

import (
	"context"
	_ "embed"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

//go:embed kyma.yaml
var kymaDefinition []byte

// Kyma defines the Kyma resource, and waits until it is served.
func Kyma(ctx context.Context, garden client.Client) error {
	definition := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(kymaDefinition, definition); err != nil {
		return err
	}
	if err := offer(ctx, garden, definition); err != nil {
		return err
	}
	var kymas metav1.PartialObjectMetadataList
	kymas.SetGroupVersionKind(schema.GroupVersionKind{Group: "operator.kyma-project.io", Version: "v1beta2", Kind: "KymaList"})
	return persist(ctx, func(ctx context.Context) error { return garden.List(ctx, &kymas, client.Limit(1)) })
}
