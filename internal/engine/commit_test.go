package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func deciding(decision engine.Decision) step { return always("Deciding", engine.Decide(decision)) }

func TestADecisionThatPanicsFailsItsOperationAndChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.start(deciding(func(_ context.Context, tx *engine.Tx, instance *model.Instance) (engine.Result, error) {
			instance.AccountClaim.Account = "half-claimed"
			assert.NoError(t, tx.DedicateAccount("half-claimed", model.DefaultPlatform, "tenant"))
			panic("a secret")
		}))
		op := b.await(b.submit("one"), ended)
		assert.Equal(t, model.ReasonInternalError, op.Reason())
		assert.NotContains(t, op.Error, "a secret")
		ledger, err := b.store.Ledger(t.Context())
		require.NoError(t, err)
		assert.Empty(t, ledger.Accounts)
		assert.Empty(t, ledger.Claims)
	})
}

func TestAResultThatCanNeverBeStoredFailsItsOperationAtTheLimit(t *testing.T) {
	for name, broken := range map[string]step{
		"a decision that errs": deciding(func(context.Context, *engine.Tx, *model.Instance) (engine.Result, error) {
			return engine.Done(), errors.New("a secret")
		}),
		"a change that the database refuses": {"Deciding", func(_ context.Context, task *engine.Task) engine.Result {
			task.Record(func(i *model.Instance) { i.Replaced = true })
			return engine.Done()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, b *bench) {
				b.config.Timings = map[string]engine.Timing{"Deciding": {Interval: time.Millisecond, Limit: time.Nanosecond}}
				b.start(broken)
				op := b.await(b.submit("one"), ended)
				assert.Equal(t, model.ReasonTimeout, op.Reason())
				assert.Equal(t, 3, op.Current().Attempts, "one database error is not enough, however late it comes")
				assert.NotContains(t, op.Error, "a secret")
			})
		})
	}
}

func TestABackgroundDecisionThatPanicsShowsAsAPendingRetry(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		broken := deciding(func(context.Context, *engine.Tx, *model.Instance) (engine.Result, error) { panic("no") })
		b.config.BackgroundTasks = []engine.BackgroundTask{
			background{always("Unschedulable", engine.Done()), func(*model.Instance) engine.Schedule { panic("no") }},
			background{broken, func(instance *model.Instance) engine.Schedule { return engine.At(instance.CreatedAt) }},
		}
		b.start(always("Only", engine.Done()))
		op := b.await(b.submit("one"), func(op *model.Operation) bool { return b.instance(op).Status.Details.HasPendingRetry("Deciding") })
		assert.Equal(t, model.ReasonInternalError, b.instance(op).Status.Details.PendingRetries[0].Reason)
		assert.Equal(t, model.PhaseReady, b.instance(op).Status.Phase)
	})
}

type undecided struct{ step }

func (undecided) ShouldSkip(*engine.Task) bool { panic("no") }

func TestAStepThatCannotSayWhetherItIsNeededIsRun(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		b.start(undecided{always("First", engine.Done())}, undecided{always("Second", engine.Fail(failing, errors.New("it ran")))})
		assert.Equal(t, failing, b.await(b.submit("one"), ended).Reason())
	})
}

func TestAnIntentIsStoredBeforeTheCallAndNotOnceTheOperationHasEnded(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		finished := make(chan struct{})
		b.start(step{"Intending", func(ctx context.Context, task *engine.Task) engine.Result {
			defer close(finished)
			assert.NoError(t, task.RecordIntent(ctx, (*model.Instance).IntendKyma))
			assert.True(t, b.instance(task.Operation).Status.Details.Kyma)

			assert.NoError(t, b.store.Transact(ctx, func(tx *storage.Tx) error {
				instance, op := *task.Instance, *task.Operation
				op.Steps = nil
				return errors.Join(b.engine.CancelOperation(tx, &instance, &op, "no"), tx.SaveState(&instance))
			}))
			assert.ErrorIs(t, task.RecordIntent(ctx, (*model.Instance).IntendAdministrators), engine.ErrOperationEnded)
			assert.False(t, b.instance(task.Operation).Status.Details.Administrators)
			return engine.Done()
		}})
		b.submit("one")
		<-finished
	})
}

func TestAPostponedRetryIsKeptAndAnObsoleteOneIsDropped(t *testing.T) {
	onBoth(t, func(t *testing.T, b *bench) {
		kept := always("Kept", engine.Skip(failing, errors.New("not now")))
		dropped := always("Dropped", engine.Skip(failing, errors.New("not now")))
		b.config.BackgroundTasks = []engine.BackgroundTask{
			background{kept, func(*model.Instance) engine.Schedule { return engine.Postponed() }},
			background{dropped, func(*model.Instance) engine.Schedule { return engine.NotNeeded() }},
		}
		stop := b.start(kept, dropped)
		op := b.await(b.submit("one"), ended)
		stop()
		retries := b.instance(op).Status.Details.PendingRetries
		require.Len(t, retries, 1)
		assert.Equal(t, "Kept", retries[0].Name)
		assert.Equal(t, 1, retries[0].Failures, "it has not run in the background")
	})
}
