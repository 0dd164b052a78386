package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trellis-broker/trellis/localgarden/internal/kube"
)

// Pool maps Shoots to clusters. It is safe for concurrent use.
type Pool interface {
	// Ensure returns the Shoot's cluster, creating it if there is none. The cluster may still be starting. The
	// error is a FullError if the pool is at its limit. authentication is an AuthenticationConfiguration or
	// nil; a dedicated cluster is restarted when it changes.
	Ensure(ctx context.Context, shoot string, uid types.UID, authentication []byte) (*Cluster, error)
	// Hibernate is like Ensure, but leaves a dedicated cluster stopped. A stopped one does not count against
	// the limit.
	Hibernate(ctx context.Context, shoot string, uid types.UID) (*Cluster, error)
	// Rotate starts or completes the rotation of a dedicated cluster's keys. If that changes them, the cluster
	// is stopped until the next Ensure.
	Rotate(shoot string, uid types.UID, want kube.Rotation) error
	// Release stops a dedicated cluster, but keeps its slot for the next Ensure.
	Release(shoot string)
	// Find returns the Shoot's cluster, or nil.
	Find(shoot string, uid types.UID) *Cluster
	// Remove stops the Shoot's dedicated cluster, if it has one, and deletes its data and files.
	Remove(ctx context.Context, shoot string) error
	// Owners names the Shoots that have a cluster of their own.
	Owners() []string
	// Changes receives after any cluster has come up or gone down. Changes in quick succession
	// may be reported as one.
	Changes() <-chan struct{}
	// Await waits until every cluster is up or has failed to start.
	Await(ctx context.Context)
	// Stop stops all clusters and keeps their data.
	Stop()
}

// signal buffers one notification and drops further ones, so a sender never blocks.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) Changes() <-chan struct{} { return s }

// shared gives every Shoot the same cluster, so a Shoot costs no process, key or file.
type shared struct {
	signal
	cluster *Cluster
}

// Shared starts one cluster and returns a pool that gives it to every Shoot.
func Shared(host *Host) (Pool, error) {
	changes := newSignal()
	cluster, err := host.open("shared", changes.notify)
	if err != nil {
		return nil, err
	}
	cluster.start()
	return shared{signal: changes, cluster: cluster}, nil
}

func (s shared) Ensure(context.Context, string, types.UID, []byte) (*Cluster, error) {
	return s.cluster, nil
}
func (s shared) Hibernate(context.Context, string, types.UID) (*Cluster, error) {
	return s.cluster, nil
}
func (shared) Rotate(string, types.UID, kube.Rotation) error { return nil }

func (s shared) Find(string, types.UID) *Cluster    { return s.cluster }
func (shared) Release(string)                       {}
func (shared) Remove(context.Context, string) error { return nil }
func (shared) Owners() []string                     { return nil }
func (s shared) Await(ctx context.Context)          { s.cluster.Await(ctx) }
func (s shared) Stop()                              { s.cluster.stop() }
