package engine

import "github.com/trellis-broker/trellis/internal/model"

// mayRun reports whether this worker may do work of a class. Work can run in its own queue, or in a less
// pressing one. So the workers that requests need are never taken by anything else.
func (r *reconciler) mayRun(class model.WorkClass) bool {
	return class.Queue() == r.job.Class.Queue() || class < r.job.Class
}

// classOf returns the class of a background task's next run.
func (r *reconciler) classOf(task BackgroundTask, schedule Schedule) model.WorkClass {
	switch {
	case callsCluster(task, r.instance) && r.instance.Status.Details.HasPendingRetry(task.Name()):
		return model.WorkClusterRetry
	case callsCluster(task, r.instance):
		return model.WorkClusterTask
	case schedule.requested:
		return model.WorkRequest
	case !schedule.urgentAt.IsZero() && !schedule.urgentAt.After(r.now):
		return model.WorkUrgent
	}
	return model.WorkBackground
}

// stepClass returns the class of an operation's step. A call into a cluster goes to the clusters queue once
// it has failed, and at once if its tenant has a backlog.
func (r *reconciler) stepClass(step Step, op *model.Operation) model.WorkClass {
	current := op.Current()
	failing := current != nil && current.Name == step.Name() && current.Failures > 0
	if callsCluster(step, r.instance) && (failing || r.job.Load > 0) {
		return model.WorkClusterStep
	}
	return op.Class
}

// admit decides whether this worker runs an operation's next step. If so, release must be called after the
// run. If not, the step is handed over. The first call into a cluster can run outside the clusters queue, so
// that it does not wait behind hanging ones, but only on half of a queue's workers at a time.
func (r *reconciler) admit(step Step, op *model.Operation) (release func(), admitted bool) {
	class := r.stepClass(step, op)
	if !r.mayRun(class) {
		r.handOverOperation(class)
		return nil, false
	}
	if !callsCluster(step, r.instance) || r.job.Class.Queue() == model.QueueClusters {
		return func() {}, true
	}
	slots := r.queues[r.job.Class.Queue()].clusterSlots
	if !slots.TryAcquire(1) {
		r.handOverOperation(model.WorkClusterStep)
		return nil, false
	}
	return func() { slots.Release(1) }, true
}

func (r *reconciler) handOverOperation(class model.WorkClass) {
	r.operationNext = pendingWork{at: r.now, class: class, handOver: true}
}

func callsCluster(step Step, instance *model.Instance) bool {
	caller, is := step.(ClusterCaller)
	return is && caller.CallsCluster(instance)
}

func isEssential(step Step) bool {
	_, is := step.(Essential)
	return is
}
