// Package management writes to the management cluster, where whatever installs software on the
// runtimes finds a kubeconfig Secret for each.
package management

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/trellis-broker/trellis/internal/kube"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

// domainAnnotation tells Kyma's lifecycle manager the Shoot's domain.
const domainAnnotation = "skr-domain"

// Client works in one namespace of the management cluster.
type Client struct {
	server  string
	secrets coreclient.SecretInterface
}

// New returns a client for namespace.
func New(config *rest.Config, namespace string) (*Client, error) {
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{server: config.Host, secrets: core.Secrets(namespace)}, nil
}

// Server returns the management cluster's address.
func (c *Client) Server() string { return c.server }

// SecretName returns the name of a runtime's kubeconfig Secret.
func SecretName(runtimeID string) string { return "kubeconfig-" + runtimeID }

// Check returns an error unless a Secret could be created. It creates none.
func (c *Client) Check(ctx context.Context) error {
	probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: SecretName("probe")}}
	_, err := c.secrets.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// WriteSecret creates or updates a runtime's Secret. Other people's labels and keys stay.
func (c *Client) WriteSecret(ctx context.Context, instance *model.Instance, config model.Config, domain string, kubeconfig []byte) error {
	if len(kubeconfig) == 0 {
		return errors.New("refusing to write an empty kubeconfig")
	}
	blank := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: SecretName(instance.RuntimeID)}}
	return kube.Put(ctx, c.secrets, instance.RuntimeID, blank, func(secret *corev1.Secret) {
		label.Management(instance, config).Apply(secret)
		if domain != "" {
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, domainAnnotation, domain)
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data["config"] = kubeconfig
	})
}

// DeleteSecret removes a runtime's Secret if there is one.
func (c *Client) DeleteSecret(ctx context.Context, runtimeID string) error {
	return kube.Remove(ctx, c.secrets, runtimeID, SecretName(runtimeID))
}
