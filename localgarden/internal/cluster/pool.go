package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
)

// Pool maps Shoots to clusters. It is safe for concurrent use.
type Pool interface {
	// Ensure returns the Shoot's cluster, which may still be starting, and makes it if there is
	// none. It returns a FullError if there is no room. A cluster of the Shoot's own is restarted if
	// authentication, an AuthenticationConfiguration or nil, differs from what it runs with.
	Ensure(ctx context.Context, shoot string, uid types.UID, authentication []byte) (*Cluster, error)
	// Hibernate is like Ensure, but leaves the Shoot's own cluster stopped, where it needs no room.
	Hibernate(ctx context.Context, shoot string, uid types.UID) (*Cluster, error)
	// Release stops the Shoot's own cluster and keeps its room, for the next Ensure.
	Release(shoot string)
	// Find returns the Shoot's cluster, or nil.
	Find(shoot string, uid types.UID) *Cluster
	// Remove stops the Shoot's own cluster, if it has one, and deletes its data and files.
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

// signal holds at most one notice, so that a sender never waits.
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
func (s shared) Find(string, types.UID) *Cluster    { return s.cluster }
func (shared) Release(string)                       {}
func (shared) Remove(context.Context, string) error { return nil }
func (shared) Owners() []string                     { return nil }
func (s shared) Await(ctx context.Context)          { s.cluster.Await(ctx) }
func (s shared) Stop()                              { s.cluster.stop() }
