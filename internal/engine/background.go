package engine

import (
	"context"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// runBackgroundTasks runs each task that is due and that this worker may run, at most once.
func (r *reconciler) runBackgroundTasks(ctx context.Context) error {
	// One task can make another due, so this goes on until none is left.
	for due := r.dueTasks(); len(due) > 0; due = r.dueTasks() {
		for _, task := range due {
			if !r.schedule(task, r.instance, r.now).runnable() {
				continue
			}
			if err := r.runBackgroundTask(ctx, task); err != nil {
				return err
			}
			r.ran[task.Name()] = true
		}
	}
	if len(r.obsoleteRetries(r.instance, r.now)) == 0 {
		return nil
	}
	return r.commit(ctx, "", func(_ context.Context, tx *storage.Tx, instance *model.Instance) error {
		r.dropObsoleteRetries(instance, tx.Now)
		return nil
	})
}

func (r *reconciler) dueTasks() (due []BackgroundTask) {
	for _, task := range r.config.BackgroundTasks {
		if r.ran[task.Name()] || !r.isDue(task, r.instance, r.now, r.now) {
			continue
		}
		if permits(r.lease.Allowed(), isEssential(task)) && r.mayRun(r.classOf(task, r.schedule(task, r.instance, r.now))) {
			due = append(due, task)
		}
	}
	return due
}

// isDue reports whether a task must run by the given time. Any reconcile runs a pending retry, since an event
// may have removed its cause. Only a call into a cluster that has failed waits for its back-off.
func (e *Engine) isDue(task BackgroundTask, instance *model.Instance, now, by time.Time) bool {
	retry, retrying := instance.Status.Details.PendingRetry(task.Name())
	if retrying && !retry.Blocked() && retry.RetryAt.After(by) && callsCluster(task, instance) {
		return false
	}
	return e.schedule(task, instance, now).Due(retrying, by)
}

// schedule asks a task. One that panics is postponed, so that it holds up neither an operation nor another task.
func (e *Engine) schedule(task BackgroundTask, instance *model.Instance, now time.Time) (schedule Schedule) {
	defer func() {
		if cause := recover(); cause != nil {
			logPanic(e.config.Logger.With("runtime", instance.RuntimeID, "step", task.Name()), cause)
			schedule = Postponed()
		}
	}()
	if slices.Contains(instance.Status.Details.Dismissed, task.Name()) {
		return NotNeeded()
	}
	return task.Schedule(instance, now)
}

func (r *reconciler) runBackgroundTask(ctx context.Context, step BackgroundTask) error {
	name, task := step.Name(), r.newTask()
	before, _ := r.instance.Status.Details.PendingRetry(name)
	class := min(r.classOf(step, r.schedule(step, r.instance, r.now)), r.job.Class)
	result, err := r.runStep(ctx, step, task, class)
	if err != nil {
		return err
	}
	err = r.commitResult(ctx, name, task, result, func(ctx context.Context, tx *storage.Tx, instance *model.Instance, given Result) (err error) {
		result, err = r.decide(ctx, tx, instance, name, given)
		if err == nil {
			recordBackgroundResult(instance, name, result, tx.Now)
		}
		return err
	})
	sameOutage := result.reason.IsOutage() && result.reason == before.Reason
	if err == nil && result.failed() && !sameOutage {
		r.logger(name).Warn("a background task did not succeed", "reason", result.reason, "error", result.message)
	}
	return err
}

func recordBackgroundResult(instance *model.Instance, name string, result Result, now time.Time) {
	if result.IsDone() {
		instance.DropPendingRetry(name)
		return
	}
	failures := instance.AddPendingRetry(name, result.reason, result.message, now)
	instance.ScheduleRetry(name, now.Add(backoff(failures, result.timing.Interval)))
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
