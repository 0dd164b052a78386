package steps

import (
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// whileUsable is the schedule of a task that maintains a cluster which has been handed over. While
// the cluster is lost or being deleted, the task is only postponed, since both can turn out to be temporary.
func whileUsable(instance *model.Instance, schedule engine.Schedule) engine.Schedule {
	switch {
	case !instance.Status.Provisioned || instance.Status.Phase == model.PhaseDeleted:
		return engine.NotNeeded()
	case !instance.InService():
		return engine.Postponed()
	}
	return schedule
}

// whileInUse is whileUsable for a task that goes on while a deletion waits for approval, which can take a day.
func whileInUse(instance *model.Instance, schedule engine.Schedule) engine.Schedule {
	if instance.AwaitsApproval() && instance.Usable() {
		return schedule
	}
	return whileUsable(instance, schedule)
}

// unlessUpdating postpones a task that applies the instance's parameters. During an update it would
// write the old ones over the new.
func unlessUpdating(instance *model.Instance, schedule engine.Schedule) engine.Schedule {
	if instance.Status.Phase == model.PhaseUpdating {
		return engine.Postponed()
	}
	return schedule
}

// onceDeleted is the schedule of a task that cleans up after a deleted runtime.
func onceDeleted(instance *model.Instance, schedule engine.Schedule) engine.Schedule {
	if instance.Status.Phase != model.PhaseDeleted {
		return engine.NotNeeded()
	}
	return schedule
}
