package management

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

// SecretName returns the name of a runtime's kubeconfig Secret.
func SecretName(runtimeID string) string { return "kubeconfig-" + runtimeID }

// WriteSecret creates or updates a runtime's Secret. Other people's labels and keys stay.
func (c *Client) WriteSecret(
	ctx context.Context, instance *model.Instance, config model.Config, domain string, kubeconfig []byte,
) error {
	if len(kubeconfig) == 0 {
		return errors.New("refusing to write an empty kubeconfig")
	}
	blank := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: SecretName(instance.RuntimeID)}}
	return kube.Put(ctx, c.secrets, instance.RuntimeID, blank, func(secret *corev1.Secret) {
		setMetadata(secret, instance, config, domain)
		maps.Copy(secret.Labels, c.settings.Labels)
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[c.settings.Key] = kubeconfig
	})
}

// DeleteSecret removes a runtime's Secret if there is one.
func (c *Client) DeleteSecret(ctx context.Context, runtimeID string) error {
	return kube.Remove(ctx, c.secrets, runtimeID, SecretName(runtimeID))
}

// WatchSecrets follows Trellis's Secrets until ctx ends, and tells listener when one appears,
// vanishes or is damaged.
func (c *Client) WatchSecrets(ctx context.Context, listener kube.Listener) error {
	client, err := coreclient.NewForConfig(c.watched.Observe(c.config))
	if err != nil {
		return err
	}
	c.watched.Listed = listener.Resync
	c.watched.Changed = func(before, after *corev1.Secret) {
		switch {
		case after == nil:
			listener.Enqueue(before.Labels[label.RuntimeID])
		case !c.intact(after):
			listener.Enqueue(after.Labels[label.RuntimeID])
		case before == nil:
			listener.EnqueueIfDeleting(after.Labels[label.RuntimeID])
		}
	}
	ours := func(options *metav1.ListOptions) { options.LabelSelector = label.RuntimeID }
	source := cache.NewFilteredListWatchFromClient(client.RESTClient(), "secrets", c.settings.Namespace, ours)
	c.watched.Run(ctx, source, &corev1.Secret{})
	return nil
}

// SecretState is the cached state of a Secret. Both fields are false until the cache has listed the Secrets.
type SecretState struct {
	Exists bool
	// Damaged is true if the Secret is missing, or lacks the kubeconfig or a label that Settings asks for.
	Damaged bool
}

// WatchedSecret returns the state of a runtime's Secret from the cache, without a request.
func (c *Client) WatchedSecret(runtimeID string) SecretState {
	secret, err := c.watched.Get(SecretName(runtimeID))
	if errors.Is(err, kube.ErrNotListed) {
		return SecretState{}
	}
	return SecretState{Exists: secret != nil, Damaged: secret == nil || !c.intact(secret)}
}

// HasSecret asks the management cluster whether a runtime's Secret is there and undamaged.
func (c *Client) HasSecret(ctx context.Context, runtimeID string) bool {
	secret, err := c.secrets.Get(ctx, SecretName(runtimeID), metav1.GetOptions{})
	return err == nil && label.Owns(runtimeID, secret) && c.intact(secret)
}

// WatchedRuntimes returns the runtimes that have a Secret in the cache. It also returns an error if the cache
// may be stale.
func (c *Client) WatchedRuntimes() (runtimeIDs []string, err error) {
	c.watched.Each(func(secret *corev1.Secret) { runtimeIDs = append(runtimeIDs, secret.Labels[label.RuntimeID]) })
	_, err = c.watched.Get("")
	return runtimeIDs, err
}

// intact reports whether a Secret has a kubeconfig and every label that Settings asks for.
func (c *Client) intact(secret *corev1.Secret) bool {
	for key, value := range c.settings.Labels {
		present, has := secret.Labels[key]
		if !has || present != value {
			return false
		}
	}
	return len(secret.Data[c.settings.Key]) > 0
}

// trimSecret keeps one byte of the kubeconfig, which is enough to tell that there is one.
func (c *Client) trimSecret(full *corev1.Secret) *corev1.Secret {
	trimmed := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Name:            full.Name,
		ResourceVersion: full.ResourceVersion,
		Labels:          map[string]string{label.RuntimeID: full.Labels[label.RuntimeID]},
	}}
	if c.intact(full) {
		maps.Copy(trimmed.Labels, c.settings.Labels)
		trimmed.Data = map[string][]byte{c.settings.Key: {1}}
	}
	return trimmed
}
