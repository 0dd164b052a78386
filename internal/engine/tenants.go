package engine

import (
	"context"
	"math"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/throttle"
	"github.com/trellis-broker/trellis/storage"
)

const (
	// maxLoad is the load of a tenant with about a thousand recent jobs. Each level is ten times the one below.
	maxLoad = 3
	// loadHalfLife is how fast a tenant's jobs stop counting.
	loadHalfLife = 30 * time.Second
	// trackedTenants bounds the memory. A tenant that drops out has been quieter than all the others.
	trackedTenants = 10_000
)

// tenantLoads counts each tenant's recent jobs in each queue, so that a busy tenant yields to a quiet one.
// The counts affect only the order of work, so each replica keeps its own, in memory.
type tenantLoads struct {
	mu     sync.Mutex
	recent *lru.Cache
}

type loadKey struct {
	tenant string
	queue  model.Queue
}

type recentJobs struct {
	count float64
	at    time.Time
}

func newTenantLoads() *tenantLoads { return &tenantLoads{recent: lru.New(trackedTenants)} }

// add counts one job, and returns the tenant's load in that queue.
func (t *tenantLoads) add(tenant string, queue model.Queue) (load int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key, jobs := loadKey{tenant, queue}, recentJobs{count: 1, at: time.Now()}
	if cached, found := t.recent.Get(key); found {
		earlier := cached.(recentJobs)
		jobs.count += earlier.count * math.Exp2(-float64(jobs.at.Sub(earlier.at))/float64(loadHalfLife))
	}
	t.recent.Add(key, jobs)
	return min(int(math.Log10(jobs.count)), maxLoad)
}

// ranked orders the calls made with ctx at the rate limiters: by class, and then by the tenant's load.
func ranked(ctx context.Context, class model.WorkClass, load int) context.Context {
	return throttle.WithRank(ctx, int(class)*(maxLoad+1)+load)
}

// Ranked is for a request that makes its own calls, such as a bind. It counts the request towards the
// tenant's load, and returns a context whose calls yield to those of quieter tenants.
func (e *Engine) Ranked(ctx context.Context, instance *model.Instance) context.Context {
	return ranked(ctx, model.WorkRequest, e.tenants.add(storage.TenantKey(instance), model.QueueRequests))
}
