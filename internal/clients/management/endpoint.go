package management

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

// Endpoint is the public part of a cluster's kubeconfig.
type Endpoint struct {
	Server string
	CA     []byte
}

var errSecretDamaged = errors.New("the Secret does not have the kubeconfig that the broker wrote")

// Endpoint reads a runtime's server and CA from its Secret, which follows each rotation of the CA.
func (c *Client) Endpoint(ctx context.Context, instance *model.Instance) (Endpoint, error) {
	if c.WatchedSecret(instance).Damaged {
		return Endpoint{}, errSecretDamaged
	}
	var secret *corev1.Secret
	err := c.call(ctx, func() (err error) {
		secret, err = c.secrets.Get(ctx, SecretName(instance.RuntimeID), metav1.GetOptions{})
		return err
	})
	if err != nil {
		return Endpoint{}, err
	}
	if !label.Owns(instance.RuntimeID, secret) || damaged(c.trimSecret(secret), instance) {
		return Endpoint{}, errSecretDamaged
	}
	config, err := clientcmd.Load(secret.Data[c.settings.Key])
	if err != nil {
		return Endpoint{}, errSecretDamaged // the parser's error may quote a credential
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return Endpoint{}, errSecretDamaged
	}
	cluster := config.Clusters[current.Cluster]
	return Endpoint{Server: cluster.Server, CA: cluster.CertificateAuthorityData}, nil
}
