package bootstrap

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/gardener/gardener/pkg/component/extensions/crds"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

//go:embed kyma.yaml
var kymaDefinition []byte

// Definitions creates the CRDs of a seed's extension resources and of the management cluster's Kyma resource,
// and waits until they are served.
func Definitions(ctx context.Context, garden client.Client) error {
	kyma := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(kymaDefinition, kyma); err != nil {
		return err
	}
	if err := applyUnlessEdited(ctx, garden, kyma); err != nil {
		return err
	}
	extensions, err := crds.NewCRD(garden, true, true)
	if err != nil {
		return err
	}
	if err := retry(ctx, extensions.Deploy); err != nil {
		return fmt.Errorf("define the extension resources: %w", err)
	}
	if err := extensions.Wait(ctx); err != nil {
		return fmt.Errorf("wait for the extension resources: %w", err)
	}
	return retry(ctx, func(ctx context.Context) error {
		var definition apiextensions.CustomResourceDefinition
		if err := garden.Get(ctx, client.ObjectKeyFromObject(kyma), &definition); err != nil {
			return err
		}
		return health.CheckCustomResourceDefinition(&definition)
	})
}
