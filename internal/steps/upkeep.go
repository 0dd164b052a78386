package steps

import (
	"cmp"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// watchLag is how long after writing a Secret the watch may still not know of it.
const watchLag = 3 * time.Second

// BackgroundTasks returns the chores that make the world match a runtime's row.
func BackgroundTasks(d Deps) engine.BackgroundTasks {
	return func(instance *model.Instance, now time.Time) []engine.BackgroundTask {
		revoking := engine.BackgroundTask{Step: revokeBindings{d}, Due: *cmp.Or(instance.BindingsDueAt, &time.Time{})}
		holding := engine.BackgroundTask{Step: syncHibernation{d}, Due: when(syncHibernation{d}.due(instance), now)}
		switch {
		case instance.Status.Phase == model.PhaseDeleted:
			return d.leftovers(instance, now)
		case instance.Status.Phase == model.PhaseFailed && instance.Status.Details.ShootUID != "" && !instance.ClusterLost():
			return []engine.BackgroundTask{{Step: deleteKyma{d}}, holding} // Gardener may have built it after all
		case instance.Status.Phase == model.PhaseDeprovisioning, !instance.Status.Provisioned:
			return []engine.BackgroundTask{{Step: deleteKyma{d}}}
		case instance.ClusterLost(): // but its API server may be up for as long as the deletion is stuck
			return []engine.BackgroundTask{{Step: deleteKyma{d}}, revoking}
		}
		chores := []engine.BackgroundTask{{Step: syncKubeconfig{d}, Due: d.kubeconfigDue(instance)}, revoking}
		if instance.Status.Phase == model.PhaseUpdating {
			return chores // the rest would write the old parameters over the new
		}
		return append(chores,
			engine.BackgroundTask{Step: noteVersion{d}, Due: when(noteVersion{d}.seen(instance) != instance.Status.Details.KubernetesVersion, now)},
			holding,
			engine.BackgroundTask{Step: syncAdministrators{d}},
			// A deletion that failed before Gardener began it has taken the resource from a cluster that lives on.
			engine.BackgroundTask{Step: applyKyma{d}, Due: when(instance.Status.Details.KymaDeleted, now)},
		)
	}
}

// leftovers removes what was skipped, and what a call that was delayed on its way has made since.
func (d Deps) leftovers(instance *model.Instance, now time.Time) []engine.BackgroundTask {
	shoot, _ := d.Garden.Watched(instance.RuntimeID, instance.ShootName)
	secret := d.Management.WatchedSecret(instance.RuntimeID)
	return []engine.BackgroundTask{
		{Step: deleteKyma{d}},
		{Step: deleteShoot{d}, Due: when(shoot != nil, now)},
		{Step: releaseAccount{d}},
		{Step: deleteOIDCConfig{d}, Due: when(shoot != nil && shoot.DeletionTimestamp == nil, now)},
		{Step: deleteKubeconfig{d}, Due: when(secret.Exists && instance.Status.Details.Built, now)},
	}
}

func (d Deps) kubeconfigDue(instance *model.Instance) time.Time {
	if asked := instance.RenewalAskedAt; asked != nil && asked.After(instance.Status.Details.KubeconfigWrittenAt) {
		return *asked
	}
	if d.Management.WatchedSecret(instance.RuntimeID).Damaged {
		return instance.Status.Details.KubeconfigWrittenAt.Add(watchLag)
	}
	return instance.Status.Details.KubeconfigRenewAt
}

func when(due bool, now time.Time) time.Time {
	if due {
		return now
	}
	return time.Time{}
}
