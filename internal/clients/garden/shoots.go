package garden

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	authentication "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

var (
	// ErrGone means that the garden has said that the runtime has no Shoot, and has proved its identity.
	ErrGone = errors.New("the Shoot does not exist in the garden")
	// ErrUnlabelled means that the runtime's Shoot exists without its label. It must not be changed, or taken for gone.
	ErrUnlabelled = errors.New("the Shoot has lost its label " + label.RuntimeID +
		", so the broker will not touch it; the operator must put the label back")
)

// ShootOf asks the garden for a runtime's Shoot. Someone else's of the same name counts as none.
func (c *Client) ShootOf(ctx context.Context, instance *model.Instance) (*gardener.Shoot, error) {
	live, _, err := c.StoredShootOf(ctx, instance)
	return live, err
}

// StoredShootOf is ShootOf, and also returns the JSON that the garden sent.
func (c *Client) StoredShootOf(ctx context.Context, instance *model.Instance) (*gardener.Shoot, []byte, error) {
	live := &gardener.Shoot{}
	stored, err := c.exchange(ctx, c.request(http.MethodGet, instance.ShootName), live)
	switch {
	case err != nil && !kube.Gone(err):
		return nil, nil, err
	case err == nil && label.Owns(instance.RuntimeID, live):
		return live, stored, nil
	case err == nil && string(live.UID) == instance.Status.Details.ShootUID:
		return nil, nil, ErrUnlabelled
	}
	if err := c.verify(ctx); err != nil {
		return nil, nil, c.breaker.Unreachable(err)
	}
	return nil, nil, ErrGone
}

// WatchedShootOf is ShootOf from the watch. If the watch has no Shoot with the stored UID, it may
// only be lagging, so the garden is asked.
func (c *Client) WatchedShootOf(ctx context.Context, instance *model.Instance) (*gardener.Shoot, error) {
	watched, err := c.Watched(instance.RuntimeID, instance.ShootName)
	if err != nil && !errors.Is(err, kube.ErrNotListed) || watched != nil && string(watched.UID) == instance.Status.Details.ShootUID {
		return watched, err
	}
	return c.ShootOf(ctx, instance)
}

// CreateShoot returns the Shoot as the garden stored it.
func (c *Client) CreateShoot(ctx context.Context, shoot *gardener.Shoot) (*gardener.Shoot, error) {
	return call(ctx, c, func() (*gardener.Shoot, error) {
		return c.gardener.Shoots(c.namespace).Create(ctx, shoot, metav1.CreateOptions{})
	})
}

// PatchShoot applies a JSON merge patch.
func (c *Client) PatchShoot(ctx context.Context, name string, patch []byte) (*gardener.Shoot, error) {
	return call(ctx, c, func() (*gardener.Shoot, error) {
		return c.gardener.Shoots(c.namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	})
}

// TryCreateShoot returns the Shoot as the garden would store it.
func (c *Client) TryCreateShoot(ctx context.Context, shoot *gardener.Shoot) (*gardener.Shoot, error) {
	return call(ctx, c, func() (*gardener.Shoot, error) {
		return c.gardener.Shoots(c.namespace).Create(ctx, shoot, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	})
}

// TryPatchShoot returns the Shoot as a patch would leave it.
func (c *Client) TryPatchShoot(ctx context.Context, name string, patch []byte) (*gardener.Shoot, error) {
	return call(ctx, c, func() (*gardener.Shoot, error) {
		return c.gardener.Shoots(c.namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	})
}

// ListShoots asks the garden for all Shoots that have our label, and hands them to visit in pages.
func (c *Client) ListShoots(ctx context.Context, visit func([]gardener.Shoot) error) error {
	return c.list(ctx, label.RuntimeID, visit)
}

func (c *Client) list(ctx context.Context, selector string, visit func([]gardener.Shoot) error) error {
	for options := (metav1.ListOptions{LabelSelector: selector, Limit: kube.PageSize}); ; {
		page, err := call(ctx, c, func() (*gardener.ShootList, error) { return c.gardener.Shoots(c.namespace).List(ctx, options) })
		if err == nil {
			err = visit(page.Items)
		}
		if err != nil || page.Continue == "" {
			return err
		}
		options.Continue = page.Continue
	}
}

// Rerun has Gardener reconcile a Shoot again, and so raises its generation. The annotation for that
// depends on the Shoot's state, so the call fails if the Shoot has changed since it was read.
func (c *Client) Rerun(ctx context.Context, shoot *gardener.Shoot) (*gardener.Shoot, error) {
	operation := constants.GardenerOperationReconcile
	if last := shoot.Status.LastOperation; last != nil && last.State == gardener.LastOperationStateFailed {
		operation = constants.ShootOperationRetry
	}
	return c.annotate(ctx, shoot.Name, metav1.ObjectMeta{
		ResourceVersion: shoot.ResourceVersion, Annotations: map[string]string{constants.GardenerOperation: operation},
	})
}

func (c *Client) annotate(ctx context.Context, name string, meta metav1.ObjectMeta) (*gardener.Shoot, error) {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: meta})
	if err != nil {
		return nil, err
	}
	return c.PatchShoot(ctx, name, patch)
}

// Kubeconfig is access to a cluster that ends at a known time.
type Kubeconfig struct {
	Data      []byte
	ExpiresAt time.Time
}

// AdminKubeconfig issues a kubeconfig with every right in a Shoot's cluster. It can take seconds,
// and the garden may grant less than lifetime.
func (c *Client) AdminKubeconfig(ctx context.Context, name string, lifetime time.Duration) (Kubeconfig, error) {
	exchange := authentication.AdminKubeconfigRequest{
		TypeMeta: metav1.TypeMeta{APIVersion: authentication.SchemeGroupVersion.String(), Kind: "AdminKubeconfigRequest"},
		Spec:     authentication.AdminKubeconfigRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))},
	}
	if err := c.send(ctx, c.request(http.MethodPost, name).SubResource("adminkubeconfig"), &exchange); err != nil {
		return Kubeconfig{}, err
	}
	if len(exchange.Status.Kubeconfig) == 0 {
		return Kubeconfig{}, errors.New("the garden issued an empty kubeconfig")
	}
	return Kubeconfig{Data: exchange.Status.Kubeconfig, ExpiresAt: exchange.Status.ExpirationTimestamp.Time}, nil
}

// request begins a call about a Shoot that Gardener's typed client cannot make.
func (c *Client) request(method, name string) *rest.Request {
	return c.gardener.RESTClient().Verb(method).Namespace(c.namespace).Resource("shoots").Name(name)
}

// send sends an object, and reads the reply into it.
func (c *Client) send(ctx context.Context, request *rest.Request, object runtime.Object) error {
	body, err := json.Marshal(object)
	if err == nil {
		_, err = c.exchange(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), object)
	}
	return err
}

func (c *Client) exchange(ctx context.Context, request *rest.Request, into runtime.Object) ([]byte, error) {
	reply, err := call(ctx, c, func() ([]byte, error) {
		result := request.Do(ctx)
		reply, _ := result.Raw() // Error has the same error, with the garden's own words
		return reply, result.Error()
	})
	if err != nil {
		return nil, err
	}
	return reply, json.Unmarshal(reply, into)
}
