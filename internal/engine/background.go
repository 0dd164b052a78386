package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// runBackgroundTasks runs each task that is due, at most once, and notes when the next will be due.
func (r *reconciler) runBackgroundTasks(ctx context.Context) error {
	ran := map[string]bool{}
	// One task can make another due, so this goes on until none is left.
	for due := r.dueTasks(ran); len(due) > 0; due = r.dueTasks(ran) {
		for _, task := range due {
			if !r.schedule(task, r.instance, r.now).runnable() {
				continue
			}
			ran[task.Name()] = true
			if err := r.runBackgroundTask(ctx, task); err != nil {
				return err
			}
		}
	}
	if len(r.obsoleteRetries(r.instance, r.now)) > 0 {
		err := r.commit(ctx, "", func(_ context.Context, tx *storage.Tx, instance *model.Instance) error {
			r.dropObsoleteRetries(instance, tx.Now)
			return nil
		})
		if err != nil {
			return err
		}
	}
	r.requeueForSchedules()
	return nil
}

func (r *reconciler) dueTasks(except map[string]bool) (due []BackgroundTask) {
	for _, task := range r.config.BackgroundTasks {
		if !except[task.Name()] && r.isDue(task, r.instance, r.now, r.now) {
			due = append(due, task)
		}
	}
	return due
}

// isDue reports whether a task must run by the given time.
func (e *Engine) isDue(task BackgroundTask, instance *model.Instance, now, by time.Time) bool {
	return e.schedule(task, instance, now).Due(instance.Status.Details.HasPendingRetry(task.Name()), by)
}

// schedule asks a task. One that panics is postponed, so that it holds up neither an operation nor another task.
func (e *Engine) schedule(task BackgroundTask, instance *model.Instance, now time.Time) (schedule Schedule) {
	defer func() {
		if cause := recover(); cause != nil {
			logPanic(e.config.Logger.With("runtime", instance.RuntimeID, "step", task.Name()), cause)
			schedule = Postponed()
		}
	}()
	return task.Schedule(instance, now)
}

func (r *reconciler) runBackgroundTask(ctx context.Context, step Step) error {
	name, task := step.Name(), r.newTask()
	result, err := r.runStep(ctx, step, task)
	if err != nil {
		return err
	}
	var retryAt time.Time
	err = r.commitResult(ctx, name, task, result, func(ctx context.Context, tx *storage.Tx, instance *model.Instance, given Result) (err error) {
		result, err = r.decide(ctx, tx, instance, name, given)
		if err != nil {
			return err
		}
		retryAt = recordBackgroundResult(instance, name, result, tx.Now)
		return nil
	})
	if err != nil {
		return err
	}
	r.requeueAt = earliest(r.requeueAt, retryAt)
	if result.failed() {
		r.logger(name).Warn("a background task did not succeed", "reason", result.reason, "error", result.message)
	}
	return nil
}

// recordBackgroundResult returns when to retry the task, or zero if it has succeeded.
func recordBackgroundResult(instance *model.Instance, name string, result Result, now time.Time) (retryAt time.Time) {
	if result.IsDone() {
		instance.DropPendingRetry(name)
		return time.Time{}
	}
	failures := instance.AddPendingRetry(name, result.reason, result.message, now)
	return now.Add(backoff(failures, result.timing.Interval))
}

// requeueForSchedules notes when the next task without a pending retry is due. A task can still look
// due after it has run, because a watch lags; the minimum interval keeps it from spinning.
func (r *reconciler) requeueForSchedules() {
	for _, task := range r.config.BackgroundTasks {
		schedule := r.schedule(task, r.instance, r.now)
		if schedule.at.IsZero() || r.instance.Status.Details.HasPendingRetry(task.Name()) {
			continue
		}
		at := r.now.Add(cmp.Or(schedule.minInterval, time.Second))
		if schedule.at.After(at) {
			at = schedule.at
		}
		r.requeueAt = earliest(r.requeueAt, at)
	}
}

// obsoleteRetries names the pending retries that no background task will run. While an operation
// runs there are none, since its end decides what is needed.
func (e *Engine) obsoleteRetries(instance *model.Instance, now time.Time) (names []string) {
	if instance.Busy() {
		return nil
	}
	for _, retry := range instance.Status.Details.PendingRetries {
		needed := slices.ContainsFunc(e.config.BackgroundTasks, func(task BackgroundTask) bool {
			return task.Name() == retry.Name && e.schedule(task, instance, now).needed
		})
		if !needed {
			names = append(names, retry.Name)
		}
	}
	return names
}

func (e *Engine) dropObsoleteRetries(instance *model.Instance, now time.Time) {
	for _, name := range e.obsoleteRetries(instance, now) {
		instance.DropPendingRetry(name)
	}
}
