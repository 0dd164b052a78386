package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// turn is one worker's time with one runtime: take the lease, advance the operation as far as it
// goes, do the upkeep, and say when to come back.
type turn struct {
	*Engine
	runtimeID string
	lease     *storage.Lease
	// renewedAt is when, by our clock, we last asked for the lease and got it.
	renewedAt time.Time
	task      Task
	// next is the operation's step to run now, if any.
	next Step
	// passed are the needless steps that the observer has not been told of.
	passed []model.StepRecord
	// retries is the instance's count when the operation was read.
	retries int
	// due is when the runtime needs a worker again; zero is never.
	due time.Time
}

func (t *turn) take(ctx context.Context) error {
	t.renewedAt = time.Now()
	if err := t.transact(ctx, t.begin); err != nil || t.lease == nil {
		return err
	}
	err := t.advance(ctx)
	if err == nil {
		err = t.upkeep(ctx)
	}
	if errors.Is(err, errInterrupted) {
		t.due = t.task.Now
	} else if err != nil {
		return err
	}
	return t.transact(context.WithoutCancel(ctx), t.release)
}

func (t *turn) begin(ctx context.Context, tx *storage.Tx) (err error) {
	t.task.Now = tx.Now
	if t.task.Instance, err = tx.LockRuntime(t.runtimeID); err != nil {
		return err
	}
	if t.lease, err = tx.Acquire(t.runtimeID, t.config.Lease); err != nil || t.lease == nil {
		return err
	}
	if err := t.syncBindings(ctx, tx); err != nil || !t.task.Instance.Busy() {
		return err
	}
	op, err := tx.Operation(ctx, t.task.Instance.LatestOperationID)
	if err != nil {
		return err
	}
	flow, at := t.config.Flows[op.Kind], 0
	if current := op.Current(); current != nil {
		at = flow.index(current.Name)
	}
	if at < 0 || len(flow) == 0 {
		// During a rolling upgrade a newer replica may have begun something that only it knows.
		t.config.Logger.Warn("leaving an operation that this release does not know to another replica", "operation", op.ID)
		t.due = tx.Now.Add(jitter(t.config.Lease))
		return nil
	}
	if step, rewinds := flow[at].(Rewinder); rewinds && op.Resuming && len(op.Steps) > 0 && !op.Current().EndedAt.IsZero() {
		at = flow.index(step.Rewind(t.task.Instance).Name())
	}
	t.task.Operation, t.retries = op, t.task.Instance.Retries
	t.enter(flow[at:], tx.Now, len(flow)-at-1) // never the last, since this transaction does not save the instance
	return tx.SaveOperation(op)
}

// errInterrupted means that the engine is stopping, work is paused or the lease has lapsed, and what
// is left belongs to another worker.
var errInterrupted = errors.New("the turn was interrupted")

// run runs a step once. A step that panics fails its own operation and nothing else.
func (t *turn) run(ctx context.Context, step Step) (result Result, err error) {
	if t.stopping.Load() || t.lease.Paused() {
		return Result{}, errInterrupted
	}
	defer func() {
		if cause := recover(); cause != nil {
			t.logger(step.Name()).Error("a step panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
			result = Fail(errors.New("the broker met an internal error; its operator finds the details in the log"))
		}
	}()
	held, stop := t.holding(ctx)
	defer stop()
	bounded, cancel := context.WithTimeout(held, stepTime)
	defer cancel()
	result = step.Run(bounded, &t.task)
	if held.Err() != nil {
		return Result{}, errInterrupted
	}
	return t.timed(step.Name(), result), nil
}

// timed gives a result the operator's interval and limit for its step, if there are any.
func (t *turn) timed(step string, result Result) Result {
	timing := t.config.Timings[step]
	result.Interval, result.Limit = cmp.Or(timing.Interval, result.Interval), cmp.Or(timing.Limit, result.Limit)
	return result
}

// settle replaces a result that is left to a decision with that decision's.
func (t *turn) settle(ctx context.Context, tx *storage.Tx, step string, result *Result) error {
	if result.decision == nil {
		return nil
	}
	decided, err := result.decision(ctx, tx, t.task.Instance)
	*result = t.timed(step, decided)
	return err
}

// commit stores what the last step changed, and then change, unless the lease is lost. It reads
// the instance afresh, since a request may have changed it while the step ran.
func (t *turn) commit(ctx context.Context, change func(context.Context, *storage.Tx) error) error {
	t.renewedAt = time.Now() // or else the turn ends
	return t.transact(context.WithoutCancel(ctx), func(ctx context.Context, tx *storage.Tx) error {
		instance, err := tx.LockRuntime(t.runtimeID)
		if err != nil {
			return err
		}
		if err := tx.Renew(t.lease, t.config.Lease); err != nil {
			return err
		}
		stored := *instance
		instance.Status.Details, instance.ShootName = t.task.Instance.Status.Details, t.task.Instance.ShootName
		t.task.Instance, t.task.Now = instance, tx.Now
		if err := change(ctx, tx); err != nil {
			return err
		}
		if err := t.syncBindings(ctx, tx); err != nil {
			return err
		}
		t.EnqueueAfterCommit(tx, t.task.Others)
		t.task.Others = nil
		if instance.UpdateListing(); reflect.DeepEqual(&stored, instance) {
			return nil
		}
		return tx.SaveInstance(instance)
	})
}

func (t *turn) release(ctx context.Context, tx *storage.Tx) error {
	woken, err := tx.Release(t.lease, t.due)
	if err != nil || !woken {
		return err
	}
	return t.insertJobs(ctx, tx, t.runtimeID)
}
