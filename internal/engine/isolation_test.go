package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/throttle"
	"github.com/trellis-broker/trellis/storage"
)

// gate is a step's body that holds the runs of instances whose id starts with "slow" until it is opened.
type gate struct {
	opened chan struct{}
	held   atomic.Int32

	mu    sync.Mutex
	order []string
	ranks map[string]int
}

func newGate() *gate { return &gate{opened: make(chan struct{}), ranks: map[string]int{}} }

func (g *gate) run(ctx context.Context, task *engine.Task) engine.Result {
	id := task.Instance.ID
	g.mu.Lock()
	g.order, g.ranks[id] = append(g.order, id), throttle.RankOf(ctx)
	g.mu.Unlock()
	if strings.HasPrefix(id, "slow") {
		g.held.Add(1)
		defer g.held.Add(-1)
		select {
		case <-g.opened:
		case <-ctx.Done():
			return engine.Retry(failing, ctx.Err())
		}
	}
	task.Record(func(i *model.Instance) { i.ObserveVersion("passed") })
	return engine.Done()
}

func (g *gate) holds(t *testing.T, runs int32) {
	t.Helper()
	require.Eventually(t, func() bool { return g.held.Load() == runs }, time.Minute, 5*time.Millisecond)
}

// placeOf waits for an instance's first run, and returns how many runs came before it, and its rank.
func (g *gate) placeOf(t *testing.T, id string) (place, rank int) {
	t.Helper()
	require.Eventually(t, func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		place, rank = slices.Index(g.order, id), g.ranks[id]
		return place >= 0
	}, time.Minute, 5*time.Millisecond)
	return place, rank
}

type clusterStep struct{ step }

func (clusterStep) CallsCluster(*model.Instance) bool { return true }

type clusterTask struct{ background }

func (clusterTask) CallsCluster(*model.Instance) bool { return true }

// untilPassed is the schedule of a task that is due for an idle instance until it has passed the gate.
func untilPassed(instance *model.Instance) engine.Schedule {
	return engine.NowIf(!instance.Busy() && instance.Status.Details.KubernetesVersion == "", instance.CreatedAt)
}

// submitMany stores instances of one tenant, and enqueues them. In a class of background work they have no operation.
func (b *bench) submitMany(class model.WorkClass, tenant string, count int) (ops []*model.Operation) {
	require.NoError(b.t, b.store.Transact(b.t.Context(), func(tx *storage.Tx) (err error) {
		for n := range count {
			op := &model.Operation{Kind: model.Provision, Class: class, Desired: model.Config{Tenant: model.Tenant{Account: tenant}}}
			instance := model.NewInstance(fmt.Sprint(tenant, n), tx.Now)
			instance.Begin(op, tx.Now)
			if class > model.WorkFleet {
				instance.Succeed(op, tx.Now)
			}
			ops = append(ops, op)
			err = errors.Join(err, tx.CreateInstance(instance), tx.CreateOperation(op), b.engine.EnqueueTx(b.t.Context(), tx, class, op.RuntimeID))
		}
		return err
	}))
	return ops
}

func TestARequestWaitsForNoOtherClassOfWork(t *testing.T) {
	for name, c := range map[string]struct {
		class   model.WorkClass
		task    func(step) engine.BackgroundTask
		queue   model.Queue
		workers int32
	}{
		"fleet work":          {model.WorkFleet, nil, model.QueueFleet, 2},
		"background work":     {model.WorkBackground, func(s step) engine.BackgroundTask { return background{s, untilPassed} }, model.QueueBackground, 2},
		"calls into clusters": {model.WorkBackground, func(s step) engine.BackgroundTask { return clusterTask{background{s, untilPassed}} }, model.QueueClusters, 4},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, b *bench) {
				g := newGate()
				defer close(g.opened)
				b.config.Workers = 8
				if c.task != nil {
					b.config.BackgroundTasks = []engine.BackgroundTask{c.task(step{"Task", g.run})}
				}
				b.start(step{"Step", g.run})
				// Even if it is enqueued as a request, the work is handed over to its own queue.
				for _, op := range b.submitMany(c.class, "slow", 20) {
					require.NoError(t, b.store.Transact(t.Context(), func(tx *storage.Tx) error {
						return b.engine.EnqueueTx(t.Context(), tx, model.WorkRequest, op.RuntimeID)
					}))
				}
				g.holds(t, c.workers)

				assert.Equal(t, model.Succeeded, b.await(b.submit("request"), ended).State)
				assert.Equal(t, c.workers, g.held.Load())
				_, rank := g.placeOf(t, "request")
				assert.Zero(t, rank)
				assert.Eventually(t, func() bool {
					stats, err := b.store.FleetStats(t.Context())
					return err == nil && stats.Queues[c.queue].Depth == int64(20-c.workers) && stats.Queues[c.queue].OldestAge > 0
				}, time.Minute, 10*time.Millisecond)
			})
		})
	}
}

func TestATenantWithABacklogYieldsToOneWithout(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		g := newGate()
		b.config.Workers = 1
		b.start(step{"Step", g.run})
		b.submitMany(model.WorkRequest, "slow", 60)
		g.holds(t, 1)
		b.submitMany(model.WorkRequest, "quiet", 1)
		close(g.opened)

		place, rank := g.placeOf(t, "quiet0")
		assert.LessOrEqual(t, place, 10, "only the other tenant's first ten jobs are no backlog")
		_, busyRank := g.placeOf(t, "slow59")
		assert.Less(t, rank, busyRank, "it goes first at the rate limiter too")
	})
}

func TestOperationsOnHangingClustersLeaveWorkersForOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		g := newGate()
		defer close(g.opened)
		b.config.Workers = 24
		b.start(clusterStep{step{"Step", g.run}})
		b.submitMany(model.WorkRequest, "slow", 50)
		require.Eventually(t, func() bool { return g.held.Load() >= 12 }, time.Minute, 5*time.Millisecond)

		assert.Equal(t, model.Succeeded, b.await(b.submitMany(model.WorkRequest, "quiet", 1)[0], ended).State)
		assert.LessOrEqual(t, g.held.Load(), int32(12+10), "the clusters queue, and the tenant's jobs before its backlog")
	})
}

func TestManyTenantsHangingClustersTakeHalfOfTheRequestWorkersAtMost(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		g := newGate()
		defer close(g.opened)
		b.start(clusterStep{step{"Step", g.run}})
		for n := range 12 {
			b.submitMany(model.WorkRequest, fmt.Sprint("slow", n, "-"), 1)
		}
		require.Eventually(t, func() bool {
			stats, err := b.store.FleetStats(t.Context())
			return err == nil && stats.Queues[model.QueueClusters].Depth == 8 && stats.Queues[model.QueueRequests].Depth == 0
		}, time.Minute, 10*time.Millisecond)
		g.holds(t, 4)
	})
}

func TestBackgroundWorkMovesUpWhenItBecomesUrgent(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		g := newGate()
		var due atomic.Pointer[time.Time]
		due.Store(new(time.Now().Add(time.Hour)))
		b.config.Lease = 2 * time.Second
		b.config.BackgroundTasks = []engine.BackgroundTask{background{step{"Task", g.run}, func(i *model.Instance) engine.Schedule {
			if i.ID != "expiring0" || i.Status.Details.KubernetesVersion != "" {
				return untilPassed(i)
			}
			return engine.At(*due.Load()).UrgentAt(i.CreatedAt.Add(time.Second))
		}}}
		b.start(always("Step", engine.Done()))
		expiring := b.submitMany(model.WorkBackground, "expiring", 1)[0]
		b.submitMany(model.WorkBackground, "slow", 9)
		g.holds(t, 1)

		due.Store(&expiring.CreatedAt)
		require.NoError(t, b.store.Transact(t.Context(), func(tx *storage.Tx) error {
			return b.engine.EnqueueTx(t.Context(), tx, model.WorkBackground, expiring.RuntimeID)
		}))
		require.Eventually(t, func() (urgent bool) {
			// An event has nothing to add to a runtime that has moved up already.
			_ = b.store.Transact(t.Context(), func(tx *storage.Tx) error {
				queued, err := tx.EnqueueForEvent([]string{expiring.RuntimeID}, time.Minute)
				urgent = err == nil && len(queued) == 0
				return errors.New("roll back")
			})
			return urgent
		}, time.Minute, 50*time.Millisecond)
		close(g.opened)
		place, _ := g.placeOf(t, "expiring0")
		assert.Equal(t, 1, place)
	})
}

func TestEventsDoNotCutTheBackOffOfAFailingClusterShort(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		var clusterRuns, otherRuns atomic.Int32
		fails := func(name string, runs *atomic.Int32) background {
			return background{step{name, func(_ context.Context, task *engine.Task) engine.Result {
				runs.Add(1)
				for range 20 { // as after many failures
					task.Record(func(i *model.Instance) { i.AddPendingRetry(name, failing, "earlier", task.Now) })
				}
				return engine.Retry(failing, errors.New("no")).Every(time.Hour)
			}}, untilPassed}
		}
		b.config.BackgroundTasks = []engine.BackgroundTask{clusterTask{fails("Cluster", &clusterRuns)}, fails("Other", &otherRuns)}
		b.start(always("Step", engine.Done()))
		op := b.submitMany(model.WorkBackground, "one", 1)[0]
		require.Eventually(t, func() bool { return clusterRuns.Load() == 1 }, time.Minute, 5*time.Millisecond)

		require.Eventually(t, func() bool {
			b.engine.Enqueue(op.RuntimeID)
			return otherRuns.Load() > 6
		}, time.Minute, 20*time.Millisecond)
		assert.EqualValues(t, 1, clusterRuns.Load())
		retry, _ := b.instance(op).Status.Details.PendingRetry("Cluster")
		assert.Greater(t, time.Until(retry.RetryAt), 30*time.Minute)
	})
}

func TestAHealthyClusterGoesAheadOfThoseThatHaveFailed(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		g := newGate()
		b.config.Workers = 2
		failsOnce := func(ctx context.Context, task *engine.Task) engine.Result {
			if task.Instance.ID != "healthy0" && !task.Instance.Status.Details.HasPendingRetry("Task") {
				return engine.Retry(failing, errors.New("no answer")).Every(time.Millisecond)
			}
			return g.run(ctx, task)
		}
		b.config.BackgroundTasks = []engine.BackgroundTask{clusterTask{background{step{"Task", failsOnce}, untilPassed}}}
		b.start(always("Step", engine.Done()))
		waiting := func(depth int64) {
			require.Eventually(t, func() bool {
				stats, err := b.store.FleetStats(t.Context())
				return err == nil && stats.Queues[model.QueueClusters].Depth == depth
			}, time.Minute, 10*time.Millisecond)
		}
		b.submitMany(model.WorkClusterTask, "slow", 4)
		g.holds(t, 1)
		waiting(3)
		b.submitMany(model.WorkClusterTask, "healthy", 1)
		close(g.opened)

		place, _ := g.placeOf(t, "healthy0")
		assert.Equal(t, 1, place)
	})
}
