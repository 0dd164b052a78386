package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func (c BackgroundTask) pending(instance *model.Instance, now time.Time) bool {
	return instance.Status.Details.HasPendingRetry(c.Step.Name()) || (!c.Due.IsZero() && !c.Due.After(now))
}

// upkeep runs each pending chore once. Chores have no limit: one that does not succeed stays owed,
// shows in the runtime's status, and is tried again.
func (t *turn) upkeep(ctx context.Context) error {
	for _, chore := range t.config.BackgroundTasks(t.task.Instance, t.task.Now) {
		if !chore.pending(t.task.Instance, t.task.Now) {
			continue
		}
		result, err := t.run(ctx, chore.Step)
		if err != nil {
			return err
		}
		name := chore.Step.Name()
		err = t.commit(ctx, func(ctx context.Context, tx *storage.Tx) error {
			if err := t.settle(ctx, tx, name, &result); err != nil {
				return err
			}
			t.recordChore(name, result, tx.Now)
			return nil
		})
		if err != nil {
			return err
		}
		if result.err != nil {
			t.logger(name).Warn("upkeep did not succeed", "error", result.text())
		}
	}
	// What the chores did has moved their due times.
	for _, chore := range t.config.BackgroundTasks(t.task.Instance, t.task.Now) {
		if !chore.Due.IsZero() && !t.task.Instance.Status.Details.HasPendingRetry(chore.Step.Name()) {
			t.due = earliest(t.due, notBefore(chore.Due, t.task.Now.Add(time.Second)))
		}
	}
	return nil
}

func (t *turn) recordChore(name string, result Result, now time.Time) {
	notes := &t.task.Instance.Status.Details
	if result.verdict == done {
		notes.Settle(name)
		return
	}
	owed := notes.Skip(name, result.text(), now)
	t.due = earliest(t.due, now.Add(backoff(owed.Failures, cmp.Or(result.Interval, backstop))))
}

// notBefore keeps a chore that still looks due, because a watch lags behind it, from spinning.
func notBefore(due, floor time.Time) time.Time {
	if due.Before(floor) {
		return floor
	}
	return due
}

// syncBindings forgets the bindings that are out of the cluster, and finds those that should be.
func (t *turn) syncBindings(ctx context.Context, tx *storage.Tx) error {
	task, instance := &t.task, t.task.Instance
	if err := tx.DeleteBindings(instance, task.Revoked); err != nil {
		return err
	}
	task.EndedBindings, task.Revoked = nil, nil
	deleted := instance.Status.Phase == model.PhaseDeleted
	if due := instance.BindingsDueAt; due == nil || due.After(tx.Now) && !deleted {
		return nil
	}
	bindings, err := tx.Bindings(ctx, t.runtimeID)
	if err == nil && deleted {
		return tx.DeleteBindings(instance, bindings) // they went with the cluster
	}
	task.EndedBindings = slices.DeleteFunc(bindings, func(b *model.Binding) bool { return b.EndsAt.After(tx.Now) })
	return err
}

// forgive drops the skipped steps that upkeep will not run for the runtime as an operation has left it.
func (t *turn) forgive(now time.Time) {
	chores, notes := t.config.BackgroundTasks(t.task.Instance, now), &t.task.Instance.Status.Details
	notes.PendingRetries = slices.DeleteFunc(notes.PendingRetries, func(owed model.PendingRetry) bool {
		return !slices.ContainsFunc(chores, func(c BackgroundTask) bool { return c.Step.Name() == owed.Name })
	})
}
