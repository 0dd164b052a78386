package steps

import (
	"cmp"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// watchLag is how long after writing a Secret the watch may still not know of it.
const watchLag = 3 * time.Second

// Upkeep returns the chores that make the world match a runtime's row.
func Upkeep(d Deps) engine.Upkeep {
	return func(instance *model.Instance, now time.Time) []engine.Chore {
		revoking := engine.Chore{Step: revokeBindings{d}, Due: *cmp.Or(instance.BindingsDueAt, &time.Time{})}
		holding := engine.Chore{Step: syncHibernation{d}, Due: when(syncHibernation{d}.due(instance), now)}
		switch {
		case instance.State == model.Deleted:
			return d.leftovers(instance, now)
		case instance.State == model.Broken && instance.Notes.ShootUID != "" && !instance.Notes.Doomed:
			return []engine.Chore{{Step: deleteKyma{d}}, holding} // Gardener may have built it after all
		case instance.State == model.Deprovisioning, !instance.Provisioned:
			return []engine.Chore{{Step: deleteKyma{d}}}
		case instance.Notes.Doomed: // but its API server may be up for as long as the deletion is stuck
			return []engine.Chore{{Step: deleteKyma{d}}, revoking}
		}
		chores := []engine.Chore{{Step: syncKubeconfig{d}, Due: d.kubeconfigDue(instance)}, revoking}
		if instance.State == model.Updating {
			return chores // the rest would write the old parameters over the new
		}
		return append(chores,
			engine.Chore{Step: noteVersion{d}, Due: when(noteVersion{d}.seen(instance) != instance.Notes.KubernetesVersion, now)},
			holding,
			engine.Chore{Step: syncAdministrators{d}},
			// A deletion that failed before Gardener began it has taken the resource from a cluster that lives on.
			engine.Chore{Step: applyKyma{d}, Due: when(instance.Notes.KymaDeleted, now)},
		)
	}
}

// leftovers removes what was skipped, and what a call that was delayed on its way has made since.
func (d Deps) leftovers(instance *model.Instance, now time.Time) []engine.Chore {
	shoot, _ := d.Garden.Watched(instance.RuntimeID, instance.ShootName)
	secret := d.Management.WatchedSecret(instance.RuntimeID)
	return []engine.Chore{
		{Step: deleteKyma{d}},
		{Step: deleteShoot{d}, Due: when(shoot != nil, now)},
		{Step: releaseAccount{d}},
		{Step: deleteOIDCConfig{d}, Due: when(shoot != nil && shoot.DeletionTimestamp == nil, now)},
		{Step: deleteKubeconfig{d}, Due: when(secret.Exists && instance.Notes.Built, now)},
	}
}

func (d Deps) kubeconfigDue(instance *model.Instance) time.Time {
	if asked := instance.RenewalAskedAt; asked != nil && asked.After(instance.Notes.KubeconfigWrittenAt) {
		return *asked
	}
	if d.Management.WatchedSecret(instance.RuntimeID).Damaged {
		return instance.Notes.KubeconfigWrittenAt.Add(watchLag)
	}
	return instance.Notes.KubeconfigRenewAt
}

func when(due bool, now time.Time) time.Time {
	if due {
		return now
	}
	return time.Time{}
}
