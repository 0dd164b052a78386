package engine_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/storage"
)

type step struct {
	name string
	run  func(context.Context, *engine.Task) engine.Result
}

func (s step) Name() string { return s.name }

func (s step) Run(ctx context.Context, task *engine.Task) engine.Result { return s.run(ctx, task) }

func always(name string, result engine.Result) step {
	return step{name, func(context.Context, *engine.Task) engine.Result { return result }}
}

const (
	waiting model.Reason = "WaitingForGardener"
	failing model.Reason = "GardenError"
)

type background struct {
	step
	schedule func(*model.Instance) engine.Schedule
}

func (b background) Schedule(instance *model.Instance, _ time.Time) engine.Schedule {
	return b.schedule(instance)
}

// bench is a database on which a test runs engines.
type bench struct {
	t      *testing.T
	store  *storage.Store
	config engine.Config
	engine *engine.Engine
}

func onBoth(t *testing.T, test func(*testing.T, *bench)) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, url string) {
		store, err := storage.Open(t.Context(), url)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close()) })
		test(t, &bench{t: t, store: store, config: engine.Config{
			Workers: 4, Logger: slog.New(slog.DiscardHandler),
		}})
	})
}

func (b *bench) start(flow ...engine.Step) (stop func()) {
	b.config.Flows = map[model.Kind]engine.Flow{model.Provision: flow}
	started, err := engine.New(b.store, b.config)
	require.NoError(b.t, err)
	b.engine = started
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- started.Run(ctx) }()
	stop = sync.OnceFunc(func() { cancel(); assert.NoError(b.t, <-ended) })
	b.t.Cleanup(stop)
	return stop
}

func (b *bench) submit(id string) *model.Operation {
	op := &model.Operation{Kind: model.Provision, Desired: model.Config{PlanName: "wanted"}}
	require.NoError(b.t, b.store.Transact(b.t.Context(), func(tx *storage.Tx) error {
		instance := model.NewInstance(id, tx.Now)
		instance.Begin(op, tx.Now)
		return errors.Join(tx.CreateInstance(instance), tx.CreateOperation(op), b.engine.EnqueueTx(b.t.Context(), tx, model.WorkRequest, op.RuntimeID))
	}))
	return op
}

func (b *bench) await(op *model.Operation, holds func(*model.Operation) bool) (latest *model.Operation) {
	b.t.Helper()
	require.Eventually(b.t, func() bool {
		var err error
		latest, err = b.store.Operation(b.t.Context(), op.ID)
		return err == nil && holds(latest)
	}, time.Minute, 10*time.Millisecond)
	return latest
}

func (b *bench) instance(op *model.Operation) *model.Instance {
	instance, err := b.store.Runtime(b.t.Context(), op.RuntimeID)
	require.NoError(b.t, err)
	return instance
}

func ended(op *model.Operation) bool { return op.State != model.InProgress }

func begun(op *model.Operation) bool { return op.Current() != nil }

func waits(op *model.Operation) bool {
	return op.Current() != nil && op.Current().State == model.StepWaiting
}

func TestAFlowRunsInOrderAndRecordsEachStep(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		var runs atomic.Int32
		optional := always("Optional", engine.RetryOrSkip(failing, errors.New("never")).Every(time.Millisecond).Within(time.Millisecond))
		b.config.BackgroundTasks = []engine.BackgroundTask{background{optional, func(*model.Instance) engine.Schedule { return engine.IfRetryPending() }}}
		b.start(
			step{"Flaky", func(context.Context, *engine.Task) engine.Result {
				if runs.Add(1) < 3 {
					return engine.Retry(failing, errors.New("not yet")).Every(time.Millisecond).Within(time.Hour)
				}
				return engine.Done()
			}},
			optional,
			always("Last", engine.Done()),
		)
		op := b.await(b.submit("one"), ended)
		assert.Equal(t, model.Succeeded, op.State)
		require.Len(t, op.Steps, 3)
		for i, want := range []model.StepRecord{
			{Name: "Flaky", State: model.StepDone, Attempts: 3, Error: "not yet"},
			{Name: "Optional", State: model.StepSkipped, Attempts: 2, Error: "never"},
			{Name: "Last", State: model.StepDone, Attempts: 1},
		} {
			got := op.Steps[i]
			assert.Equal(t, want, model.StepRecord{Name: got.Name, State: got.State, Attempts: got.Attempts, Error: got.Error})
			assert.False(t, got.EndedAt.Before(got.StartedAt))
		}
		instance := b.instance(op)
		assert.Equal(t, model.PhaseReady, instance.Status.Phase)
		assert.True(t, instance.Status.Details.HasPendingRetry("Optional"))
	})
}

func TestAPanicFailsOneOperationOnly(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.start(step{"Risky", func(_ context.Context, task *engine.Task) engine.Result {
			if task.Instance.ID == "cursed" {
				panic("a secret")
			}
			return engine.Done()
		}})
		cursed := b.await(b.submit("cursed"), ended)
		assert.Equal(t, model.Failed, cursed.State)
		assert.Equal(t, model.ReasonInternalError, cursed.Reason())
		assert.NotContains(t, cursed.Error, "a secret")
		assert.Equal(t, model.Succeeded, b.await(b.submit("fine"), ended).State)
	})
}

func TestAWakeUpThatArrivesDuringTheStepIsNotLost(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.start(step{"Wait", func(ctx context.Context, task *engine.Task) engine.Result {
			if task.Operation.Current().Attempts > 1 {
				return engine.Done()
			}
			assert.NoError(t, b.store.Transact(ctx, func(tx *storage.Tx) error {
				return b.engine.EnqueueTx(ctx, tx, model.WorkRequest, task.Instance.RuntimeID)
			}))
			return engine.Wait(waiting, "for what has just happened", time.Hour)
		}})
		assert.Equal(t, model.Succeeded, b.await(b.submit("one"), ended).State)
	})
}

func TestOneWorkerAtATimeAdvancesARuntime(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		var inside atomic.Int32
		busy := step{"Busy", func(_ context.Context, task *engine.Task) engine.Result {
			assert.EqualValues(t, 1, inside.Add(1))
			defer inside.Add(-1)
			for range 5 {
				b.engine.Enqueue(task.Instance.RuntimeID)
				time.Sleep(4 * time.Millisecond) // room for a second worker to intrude
			}
			if task.Operation.Current().Attempts < 10 {
				return engine.Wait(waiting, "more", time.Hour)
			}
			return engine.Done()
		}}
		b.start(busy)
		b.start(busy)
		assert.Equal(t, 10, b.await(b.submit("one"), ended).Current().Attempts)
	})
}

func TestALimitSurvivesARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		patient := always("Wait", engine.Wait(waiting, "for ever", time.Second))
		stop := b.start(patient)
		op := b.await(b.submit("one"), begun)
		stop()
		b.start(patient)
		failed := b.await(op, ended)
		assert.Equal(t, "Wait: gave up after 1s: for ever", failed.Error)
		assert.Equal(t, op.Current().StartedAt, failed.Current().StartedAt)
	})
}

func TestASlowStepKeepsItsLease(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.config.Lease = 4 * time.Second
		b.start(step{"Slow", func(ctx context.Context, _ *engine.Task) engine.Result {
			select {
			case <-ctx.Done():
				return engine.Fail(failing, ctx.Err())
			case <-time.After(b.config.Lease * 5 / 4):
				return engine.Done()
			}
		}})
		op := b.await(b.submit("one"), ended)
		assert.Equal(t, model.Succeeded, op.State)
		assert.Equal(t, 1, op.Current().Attempts)
	})
}

func TestAWorkerThatWasReplacedCannotWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.config.Lease = time.Minute // so that no renewal undoes the lapse below
		thaw := make(chan struct{})
		stop := b.start(step{"Slow", func(_ context.Context, task *engine.Task) engine.Result {
			if task.Operation.Current().Attempts > 1 {
				return engine.Wait(waiting, "with the successor", time.Hour)
			}
			<-thaw
			task.Record(func(i *model.Instance) { i.ObserveVersion("stale") })
			return engine.Fail(failing, errors.New("stale"))
		}})
		op := b.await(b.submit("one"), begun)
		// As after a freeze: the lease has run out, and its holder does not know yet.
		require.NoError(t, b.store.Transact(t.Context(), func(tx *storage.Tx) error {
			_, err := tx.SQL().ExecContext(t.Context(), "UPDATE leases SET held_until = $1, due_at = $1", tx.Now)
			return err
		}))
		op = b.await(op, waits)
		close(thaw)
		stop() // which waits for the thawed worker
		assert.Equal(t, op, b.await(op, func(*model.Operation) bool { return true }))
		assert.Empty(t, b.instance(op).Status.Details.KubernetesVersion)
	})
}

func TestAStepThatThisReleaseLacksIsLeftToOneThatHasIt(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		stop := b.start(always("New", engine.Wait(waiting, "a while", time.Hour)))
		op := b.await(b.submit("one"), waits)
		stop()

		b.config.Workers = 1
		stop = b.start(always("Old", engine.Done()))
		require.NoError(t, b.store.Transact(t.Context(), func(tx *storage.Tx) error {
			return b.engine.EnqueueTx(t.Context(), tx, model.WorkRequest, op.RuntimeID)
		}))
		b.await(b.submit("behind it in the queue"), ended)
		stop()

		b.start(always("Inserted", engine.Fail(failing, errors.New("it comes before the current step"))), always("New", engine.Done()))
		b.engine.Resync()
		finished := b.await(op, ended)
		assert.Equal(t, model.Succeeded, finished.State)
		assert.Len(t, finished.Steps, 1)
	})
}

func TestABackgroundTaskRunsWhenDueAndUntilItSucceeds(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		var runs atomic.Int32
		flaky := step{"Flaky", func(_ context.Context, task *engine.Task) engine.Result {
			assert.Nil(t, task.Operation)
			if runs.Add(1) < 3 {
				return engine.Retry(failing, errors.New("not yet")).Every(time.Millisecond).Within(time.Nanosecond)
			}
			task.Record((*model.Instance).IntendKyma)
			return engine.Done()
		}}
		b.config.BackgroundTasks = []engine.BackgroundTask{background{flaky, func(instance *model.Instance) engine.Schedule {
			if instance.Status.Details.Kyma {
				return engine.NotNeeded()
			}
			return engine.At(instance.CreatedAt.Add(300 * time.Millisecond))
		}}}
		b.start(always("Only", engine.Done()))
		op := b.await(b.submit("one"), func(op *model.Operation) bool { return b.instance(op).Status.Details.Kyma })
		assert.Empty(t, b.instance(op).Status.Details.PendingRetries)
		assert.EqualValues(t, 3, runs.Load())
	})
}
