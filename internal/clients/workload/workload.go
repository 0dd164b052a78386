// Package workload manages access inside a runtime: its administrators, and the ServiceAccounts of
// its bindings. It also edits the runtime's own Kyma resource.
package workload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

const (
	// The garden generates a key for each kubeconfig, which takes a second or so. They are kept
	// for a while, in memory only.
	kubeconfigLifetime = time.Hour
	keptKubeconfigs    = 256
	issueTimeout       = 15 * time.Second
	// callTimeout bounds all the calls of one change in a cluster.
	callTimeout = 5 * time.Second
)

// Clusters reaches into runtimes with admin kubeconfigs from the garden.
type Clusters struct {
	garden      *garden.Client
	kubeconfigs *cache.LRUExpireCache
	issuing     singleflight.Group
}

// New returns Clusters for the Shoots of one project.
func New(garden *garden.Client) *Clusters {
	return &Clusters{garden: garden, kubeconfigs: cache.NewLRUExpireCache(keptKubeconfigs)}
}

// access is an admin kubeconfig, and how Gardener's credentials rotations stood just before it was issued.
type access struct {
	kubeconfig []byte
	rotation   string
	keys       model.KeyEpoch
}

// Keep caches a kubeconfig that a step has just been issued, which saves the garden from issuing another.
// Seen is the Shoot as it was before that.
func (c *Clusters) Keep(runtimeID string, kubeconfig garden.Kubeconfig, seen *gardener.Shoot) {
	c.keep(runtimeID, kubeconfig, seen)
}

func (c *Clusters) keep(runtimeID string, kubeconfig garden.Kubeconfig, seen *gardener.Shoot) access {
	kept := access{kubeconfig: kubeconfig.Data, rotation: shoot.RotationState(seen), keys: shoot.IssuingKeys(seen)}
	c.kubeconfigs.Add(runtimeID, kept, min(time.Until(kubeconfig.ExpiresAt), kubeconfigLifetime)/2)
	return kept
}

// cached returns a runtime's kubeconfig, unless a rotation has moved on since it was issued. It may then still
// work, but a binding would inherit its old CA bundle.
func (c *Clusters) cached(instance *model.Instance) (access, bool) {
	entry, found := c.kubeconfigs.Get(instance.RuntimeID)
	if !found {
		return access{}, false
	}
	kept := entry.(access)
	watched, _ := c.garden.Watched(instance.RuntimeID, instance.ShootName)
	if watched != nil && shoot.RotationState(watched) != kept.rotation {
		c.kubeconfigs.Remove(instance.RuntimeID)
		return access{}, false
	}
	return kept, true
}

// session is the clients of one runtime.
type session struct {
	runtimeID string
	keys      model.KeyEpoch
	config    *rest.Config
	http      *http.Client
	core      *coreclient.CoreV1Client
	rbac      *rbacclient.RbacV1Client
}

// in runs work in an instance's cluster. It also tries a cluster that is entering or leaving hibernation,
// because that can get stuck with the API server still up.
func (c *Clusters) in(ctx context.Context, instance *model.Instance, work func(context.Context, session) error) error {
	watched, _ := c.garden.Watched(instance.RuntimeID, instance.ShootName)
	asleep, toSleep := watched != nil && watched.Status.IsHibernated, watched != nil && shoot.HibernationEnabled(watched)
	if asleep && toSleep {
		return model.ErrHibernated
	}
	err := c.reach(ctx, instance, work)
	if (asleep || toSleep) && kube.Unavailable(err) {
		return model.ErrHibernated
	}
	return err
}

// reach runs work with the cached kubeconfig. If that does not connect, it tries again with a new one,
// since the cluster may have moved or rotated its CA.
func (c *Clusters) reach(ctx context.Context, instance *model.Instance, work func(context.Context, session) error) error {
	if kept, found := c.cached(instance); found {
		err := connect(ctx, instance, kept, work)
		if !kube.Unavailable(err) {
			return err
		}
		c.kubeconfigs.Remove(instance.RuntimeID)
		if errors.Is(err, context.DeadlineExceeded) {
			return err // a cluster that hangs gets one timeout, not two
		}
	}
	// The request outlives a caller who gives up, so that others who wait for it are not failed too.
	issued := c.issuing.DoChan(instance.RuntimeID, func() (any, error) { return c.issue(context.WithoutCancel(ctx), instance) })
	select {
	case <-ctx.Done():
		return fmt.Errorf("the cluster or the garden is too slow: %w", ctx.Err())
	case result := <-issued:
		if result.Err != nil {
			return result.Err
		}
		return connect(ctx, instance, result.Val.(access), work)
	}
}

func (c *Clusters) issue(ctx context.Context, instance *model.Instance) (access, error) {
	ctx, cancel := context.WithTimeout(ctx, issueTimeout)
	defer cancel()
	seen, err := c.garden.WatchedShootOf(ctx, instance)
	if err != nil {
		return access{}, err
	}
	kubeconfig, err := c.garden.AdminKubeconfig(ctx, instance.ShootName, kubeconfigLifetime)
	if err != nil {
		return access{}, fmt.Errorf("requesting an admin kubeconfig: %w", err)
	}
	return c.keep(instance.RuntimeID, kubeconfig, seen), nil
}

func connect(ctx context.Context, instance *model.Instance, admin access, work func(context.Context, session) error) error {
	config, err := clientcmd.RESTConfigFromKubeConfig(admin.kubeconfig)
	if err != nil {
		return errors.New("the garden issued a kubeconfig that cannot be read")
	}
	s := session{runtimeID: instance.RuntimeID, keys: admin.keys, config: kube.Tuned(config, -1)}
	// With a proxy function set, client-go does not keep a transport for each certificate it has seen.
	s.config.Proxy = http.ProxyFromEnvironment
	client, err := rest.HTTPClientFor(s.config)
	if err != nil {
		return err
	}
	defer utilnet.CloseIdleConnectionsFor(client.Transport)
	s.http = client
	if s.core, err = coreclient.NewForConfigAndClient(s.config, client); err != nil {
		return err
	}
	if s.rbac, err = rbacclient.NewForConfigAndClient(s.config, client); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return work(ctx, s)
}
