package garden

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/trellis-broker/trellis/internal/clients/kube"
)

// PutConfigMap creates or updates a runtime's ConfigMap in the project.
func (c *Client) PutConfigMap(ctx context.Context, runtimeID string, wanted *corev1.ConfigMap) error {
	return c.do(ctx, func() error {
		return kube.Put(ctx, c.core.ConfigMaps(c.namespace), runtimeID, wanted, func(live *corev1.ConfigMap) { live.Data = wanted.Data })
	})
}

// DeleteConfigMap removes a runtime's ConfigMap, if there is one.
func (c *Client) DeleteConfigMap(ctx context.Context, runtimeID, name string) error {
	return c.do(ctx, func() error { return kube.Remove(ctx, c.core.ConfigMaps(c.namespace), runtimeID, name) })
}
