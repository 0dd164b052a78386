package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/keymutex"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
	"github.com/trellis-broker/trellis/localgarden/internal/kube"
)

const (
	clustersDir = "clusters"
	// ownerFile holds the Shoot's UID. It is written first and removed first, so a directory without it is
	// left over from an interrupted removal.
	ownerFile = "shoot-uid"
	// runningFile marks a cluster that the next run of the garden should start.
	runningFile = "running"
)

// FullError means that a pool has reached its limit of running clusters.
type FullError struct{ Limit int }

func (e FullError) Error() string {
	return fmt.Sprintf("the local garden's quota of clusters (%d) is used up; delete or hibernate a Shoot, or raise --max-clusters", e.Limit)
}

// dedicated gives each Shoot a cluster of its own.
type dedicated struct {
	signal
	host  *Host
	limit int

	// shootLocks serializes the changes to each Shoot's cluster.
	shootLocks keymutex.KeyMutex

	mu    sync.Mutex
	slots map[string]slot
}

// slot counts against the limit while it is running. Its cluster is nil until the keys have been made.
type slot struct {
	uid     types.UID
	cluster *Cluster
	running bool
}

func idOf(shoot string) string { return path.Join(clustersDir, shoot) }

// Dedicated returns a pool of at most limit running clusters. It restarts all clusters of earlier runs, even
// if they exceed the limit.
func Dedicated(ctx context.Context, host *Host, limit int) (Pool, error) {
	entries, err := os.ReadDir(host.path(clustersDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	d := &dedicated{signal: newSignal(), host: host, limit: limit, shootLocks: keymutex.NewHashed(256), slots: map[string]slot{}}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := d.resume(ctx, entry.Name()); err != nil {
			d.Stop()
			return nil, fmt.Errorf("resume the cluster of Shoot %s: %w", entry.Name(), err)
		}
	}
	return d, nil
}

func (d *dedicated) resume(ctx context.Context, shoot string) error {
	uid, err := os.ReadFile(d.host.path(idOf(shoot), ownerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return d.erase(ctx, shoot)
	}
	if err != nil {
		return err
	}
	cluster, err := d.open(shoot, types.UID(uid))
	if err != nil {
		return err
	}
	if _, err := os.Stat(d.host.path(idOf(shoot), runningFile)); err != nil {
		return cluster.stopKeepingPort()
	}
	d.edit(shoot, func(s *slot) { s.running = true })
	cluster.start()
	return nil
}

func (d *dedicated) Ensure(ctx context.Context, shoot string, uid types.UID, authentication []byte) (*Cluster, error) {
	defer d.lockShoot(shoot)()
	if err := d.removePredecessor(ctx, shoot, uid); err != nil {
		return nil, err
	}
	if err := d.reserve(shoot, uid); err != nil {
		return nil, err
	}
	cluster, err := d.open(shoot, uid)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(cluster.setAuthentication(authentication), atomicfile.Write(d.host.path(idOf(shoot), runningFile), nil)); err != nil {
		return nil, err
	}
	cluster.start()
	return cluster, nil
}

func (d *dedicated) Hibernate(ctx context.Context, shoot string, uid types.UID) (*Cluster, error) {
	defer d.lockShoot(shoot)()
	if err := d.removePredecessor(ctx, shoot, uid); err != nil {
		return nil, err
	}
	cluster, err := d.open(shoot, uid)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(d.host.path(idOf(shoot), runningFile)), cluster.stopKeepingPort()); err != nil {
		return nil, err
	}
	d.edit(shoot, func(s *slot) { s.running = false })
	return cluster, nil
}

func (d *dedicated) Rotate(shoot string, uid types.UID, want kube.Rotation) error {
	defer d.lockShoot(shoot)()
	if cluster := d.Find(shoot, uid); cluster != nil {
		return cluster.setRotation(want)
	}
	return nil
}

func (d *dedicated) Release(shoot string) {
	defer d.lockShoot(shoot)()
	if s := d.snapshot()[shoot]; s.running && s.cluster != nil {
		s.cluster.stop()
	}
}

func (d *dedicated) lockShoot(shoot string) (unlock func()) {
	d.shootLocks.LockKey(shoot)
	return func() { _ = d.shootLocks.UnlockKey(shoot) } // it never fails
}

// removePredecessor removes the cluster of an earlier Shoot with the same name. One is left behind if someone
// removed that Shoot's finalizer by hand.
func (d *dedicated) removePredecessor(ctx context.Context, shoot string, uid types.UID) error {
	if d.snapshot()[shoot].uid == uid {
		return nil
	}
	return d.remove(ctx, shoot)
}

func (d *dedicated) reserve(shoot string, uid types.UID) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	running := 0
	for _, s := range d.slots {
		if s.running {
			running++
		}
	}
	s := d.slots[shoot]
	if !s.running && running >= d.limit {
		return FullError{Limit: d.limit}
	}
	s.uid, s.running = uid, true
	d.slots[shoot] = s
	return nil
}

// open returns the Shoot's cluster, and first makes its directory and keys if it has none.
func (d *dedicated) open(shoot string, uid types.UID) (*Cluster, error) {
	if cluster := d.Find(shoot, uid); cluster != nil {
		return cluster, nil
	}
	d.edit(shoot, func(s *slot) { s.uid = uid })
	if err := atomicfile.Write(d.host.path(idOf(shoot), ownerFile), []byte(uid)); err != nil {
		return nil, err
	}
	cluster, err := d.host.open(idOf(shoot), d.notify)
	d.edit(shoot, func(s *slot) { s.cluster = cluster })
	return cluster, err
}

func (d *dedicated) edit(shoot string, edit func(*slot)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.slots[shoot]
	edit(&s)
	d.slots[shoot] = s
}

func (d *dedicated) Find(shoot string, uid types.UID) *Cluster {
	if s, ok := d.snapshot()[shoot]; ok && s.uid == uid {
		return s.cluster
	}
	return nil
}

func (d *dedicated) Remove(ctx context.Context, shoot string) error {
	defer d.lockShoot(shoot)()
	return d.remove(ctx, shoot)
}

func (d *dedicated) remove(ctx context.Context, shoot string) error {
	s, ok := d.snapshot()[shoot]
	if !ok {
		return nil
	}
	if s.cluster != nil {
		s.cluster.stop()
	}
	if err := d.erase(ctx, shoot); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.slots, shoot)
	return nil
}

func (d *dedicated) erase(ctx context.Context, shoot string) error {
	id := idOf(shoot)
	if err := os.RemoveAll(d.host.path(id, ownerFile)); err != nil {
		return err
	}
	if err := errors.Join(d.host.etcd.Erase(ctx, etcdPrefix(id)), d.host.ports.Release(id)); err != nil {
		return err
	}
	return os.RemoveAll(d.host.path(id))
}

func (d *dedicated) Owners() []string { return slices.Sorted(maps.Keys(d.snapshot())) }

func (d *dedicated) Await(ctx context.Context) {
	// A cluster that fails shows that on its Shoot, and must not keep the garden from starting.
	d.each(func(c *Cluster) { c.Await(ctx) })
}

func (d *dedicated) Stop() { d.each((*Cluster).stop) }

func (d *dedicated) each(do func(*Cluster)) {
	var group sync.WaitGroup
	for _, s := range d.snapshot() {
		if s.cluster != nil {
			group.Go(func() { do(s.cluster) })
		}
	}
	group.Wait()
}

func (d *dedicated) snapshot() map[string]slot {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.slots)
}
