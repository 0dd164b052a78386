// Package cluster keeps the Shoots' control planes running: one for each Shoot, or one for all.
// It knows a Shoot by name and UID only, and never talks to the garden.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/trellis-broker/trellis/localgarden/internal/etcd"
	"github.com/trellis-broker/trellis/localgarden/internal/kube"
	"github.com/trellis-broker/trellis/localgarden/internal/pki"
	"github.com/trellis-broker/trellis/localgarden/internal/ports"
)

const (
	firstRestartDelay = 500 * time.Millisecond
	lastRestartDelay  = 30 * time.Second
)

var errStopped = errors.New("the cluster has been stopped")

// Host is what all clusters share.
type Host struct {
	dir   string
	etcd  *etcd.Server
	ports *ports.Book
	// starting limits how many API servers start at once, because one that gets too little CPU fails to start.
	starting chan struct{}
}

// NewHost returns a host that keeps its clusters' files under dir.
func NewHost(dir string, store *etcd.Server, book *ports.Book) *Host {
	return &Host{dir: dir, etcd: store, ports: book, starting: make(chan struct{}, max(2, runtime.NumCPU()/2))}
}

// State is a cluster's current condition. The zero value means that it is starting.
type State struct {
	// URL is the API server's address while it is up, or hibernated.
	URL string
	// Admin is a client with full access to the cluster. It is nil unless the API server is up.
	Admin kubernetes.Interface
	// Err says why the API server is down. The supervisor keeps restarting it.
	Err error
}

// Cluster is a control plane that is restarted whenever it stops.
type Cluster struct {
	keys atomic.Pointer[kube.Keys]

	host *Host
	// id is the cluster's directory, its etcd prefix and its name in the port book.
	id       string
	onChange func()

	startStop sync.Mutex
	// stopSupervisor is nil while no supervisor runs.
	stopSupervisor func()

	mu      sync.Mutex
	state   State
	changed chan struct{}
}

func (h *Host) path(id string, elements ...string) string {
	return filepath.Join(h.dir, id, filepath.Join(elements...))
}

func etcdPrefix(id string) string { return "/" + id }

// open returns a cluster that is not running yet. It calls onChange each time it comes up or goes down.
func (h *Host) open(id string, onChange func()) (*Cluster, error) {
	keys, err := kube.LoadKeys(h.path(id, "pki"), pki.RSA)
	if err != nil {
		return nil, err
	}
	c := &Cluster{host: h, id: id, onChange: onChange, changed: make(chan struct{})}
	c.keys.Store(keys)
	return c, nil
}

// Keys returns the cluster's current keys.
func (c *Cluster) Keys() *kube.Keys { return c.keys.Load() }

// setRotation stops the API server and changes the keys, unless they are as wanted.
func (c *Cluster) setRotation(want kube.Rotation) error {
	if c.Keys().Rotation() == want {
		return nil
	}
	c.stop()
	keys, err := c.Keys().Rotate(want)
	if err != nil {
		return fmt.Errorf("rotate the cluster's keys: %w", err)
	}
	c.keys.Store(keys)
	return nil
}

// start returns at once, and does nothing to a cluster that is running.
func (c *Cluster) start() {
	c.startStop.Lock()
	defer c.startStop.Unlock()
	if c.stopSupervisor != nil {
		return
	}
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), klog.Background().WithValues("cluster", c.id)))
	var supervisor sync.WaitGroup
	c.stopSupervisor = func() {
		cancel()
		supervisor.Wait()
	}
	c.set(State{})
	supervisor.Go(func() { c.supervise(ctx) })
}

// ID names the cluster's files and data in the garden's directory.
func (c *Cluster) ID() string { return c.id }

// State returns the cluster's current state.
func (c *Cluster) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// Await waits until the cluster is up or has failed, and returns its state. If ctx ends first, State.Err is
// the context's error.
func (c *Cluster) Await(ctx context.Context) State {
	for {
		c.mu.Lock()
		state, changed := c.state, c.changed
		c.mu.Unlock()
		if state.URL != "" || state.Err != nil {
			return state
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return State{Err: ctx.Err()}
		}
	}
}

func (c *Cluster) set(state State) {
	c.mu.Lock()
	c.state = state
	close(c.changed)
	c.changed = make(chan struct{})
	c.mu.Unlock()
	c.onChange()
}

func (c *Cluster) stop() {
	c.startStop.Lock()
	defer c.startStop.Unlock()
	if c.stopSupervisor != nil {
		c.stopSupervisor()
		c.stopSupervisor = nil
	}
	c.set(State{Err: errStopped})
}

// stopKeepingPort stops the cluster, and reserves its port so that it comes back at the same address.
func (c *Cluster) stopKeepingPort() error {
	c.stop()
	port, err := c.host.ports.Claim(c.id)
	if err == nil {
		c.set(State{URL: ports.URL(port)})
	}
	return err
}

func (c *Cluster) supervise(ctx context.Context) {
	for delay := firstRestartDelay; ; delay = min(2*delay, lastRestartDelay) {
		err := c.run(ctx)
		if ctx.Err() != nil {
			return
		}
		if c.State().URL != "" {
			delay = firstRestartDelay // it had come up, so the next start should work too
		}
		klog.FromContext(ctx).Error(err, "Restarting the API server", "after", delay)
		c.set(State{Err: err})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
	}
}

// run starts the API server, waits until it exits, and returns the reason.
func (c *Cluster) run(ctx context.Context) error {
	server, err := c.startServer(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := bindAdministrators(ctx, server); err != nil {
		return err
	}
	c.set(State{URL: server.Admin.URL, Admin: server.Client})
	select {
	case <-server.Exited():
		return server.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Cluster) startServer(ctx context.Context) (*kube.Server, error) {
	select {
	case c.host.starting <- struct{}{}:
		defer func() { <-c.host.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	port, err := c.host.ports.Claim(c.id)
	if err != nil {
		return nil, err
	}
	return kube.Start(ctx, kube.Config{
		Keys:    c.Keys(),
		Port:    port,
		Flags:   append(c.host.etcd.Flags(etcdPrefix(c.id)), c.authenticationFlags()...),
		LogPath: c.host.path(c.id, "kube-apiserver.log"),
	})
}

// bindAdministrators gives full rights to the groups that Gardener puts in an admin kubeconfig.
func bindAdministrators(ctx context.Context, server *kube.Server) error {
	binding := rbacapply.ClusterRoleBinding("gardener.cloud:admins").
		WithRoleRef(rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName("cluster-admin"))
	for _, group := range []string{constants.ShootSystemAdminsGroupName, constants.ShootProjectAdminsGroupName} {
		binding.WithSubjects(rbacapply.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.GroupKind).WithName(group))
	}
	_, err := server.Client.RbacV1().ClusterRoleBindings().Apply(ctx, binding, metav1.ApplyOptions{FieldManager: "localgarden", Force: true})
	return err
}
