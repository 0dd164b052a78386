package workload

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/model"
)

// The lifecycle manager copies the central Kyma resource to here once, and from then on reads only the copy.
const (
	kymaNamespace, kymaName = "kyma-system", "default"
	KymaKey                 = kymaNamespace + "/" + kymaName
)

// WriteModules sets the masked parts of the cluster's own Kyma resource. If there is none yet it does nothing,
// since the lifecycle manager will copy the central one.
func (c *Clusters) WriteModules(ctx context.Context, instance *model.Instance, wanted model.Kyma, mask model.KymaMask) error {
	return c.in(ctx, instance, func(ctx context.Context, s session) error {
		kymas, err := s.kymas()
		if err != nil {
			return err
		}
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			kyma, err := kymas.Get(ctx, kymaName, metav1.GetOptions{})
			if apierrors.IsNotFound(err) { // also without the CRD
				return nil
			} else if err != nil {
				return err
			}
			spec, exists := kyma.Object["spec"].(map[string]any)
			if !exists {
				spec = map[string]any{}
				kyma.Object["spec"] = spec
			}
			setMasked(spec, wanted, mask)
			_, err = kymas.Update(ctx, kyma, metav1.UpdateOptions{})
			return err
		})
	})
}

func (s session) kymas() (dynamic.ResourceInterface, error) {
	client, err := dynamic.NewForConfigAndClient(s.config, s.http)
	if err != nil {
		return nil, err
	}
	return client.Resource(kube.KymaResource).Namespace(kymaNamespace), nil
}

// setMasked edits decoded JSON, so that the fields which Trellis does not know are kept.
func setMasked(spec map[string]any, wanted model.Kyma, mask model.KymaMask) {
	setIf(mask.Channel, spec, "channel", wanted.Channel)
	entries, _ := spec["modules"].([]any)
	for _, masked := range mask.Modules {
		named := func(entry any) bool {
			fields, _ := entry.(map[string]any)
			return fields["name"] == masked.Name
		}
		module, stays := wanted.Module(masked.Name)
		at := slices.IndexFunc(entries, named)
		switch {
		case !stays && masked.Presence:
			entries = slices.DeleteFunc(entries, named)
		case stays && at >= 0:
			setModule(entries[at].(map[string]any), module, masked)
		case stays && masked.Presence:
			entry := map[string]any{"name": module.Name}
			setModule(entry, module, model.ModuleMask{Channel: true, Policy: true})
			entries = append(entries, entry)
		}
	}
	if entries != nil {
		spec["modules"] = entries
	}
}

func setModule(entry map[string]any, module model.Module, mask model.ModuleMask) {
	setIf(mask.Channel, entry, "channel", module.Channel)
	setIf(mask.Policy, entry, "customResourcePolicy", module.CustomResourcePolicy)
}

// setIf sets a field if it is masked. An empty value removes it.
func setIf(masked bool, object map[string]any, key, value string) {
	switch {
	case !masked:
	case value == "":
		delete(object, key)
	default:
		object[key] = value
	}
}
