package steps

import (
	"cmp"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/process"
)

// Upkeep returns the chores that make the world match a runtime's row between operations.
func Upkeep(d Deps) process.Upkeep {
	return func(instance *model.Instance, now time.Time) []process.Chore {
		if instance.State != model.Deleted {
			if !instance.Usable() {
				return nil
			}
			return []process.Chore{
				{Step: syncAdministrators{d}},
				{Step: revokeBindings{d}, Due: *cmp.Or(instance.BindingsDueAt, &time.Time{})},
			}
		}
		// A create call that was delayed on its way may arrive after the deletion has ended.
		late, _ := d.Garden.Watched(instance.RuntimeID, instance.ShootName)
		return []process.Chore{
			{Step: deleteShoot{d}, Due: when(late != nil, now)},
			{Step: deleteOIDCConfig{d}},
			{Step: deleteKubeconfig{d}},
		}
	}
}

func when(due bool, now time.Time) time.Time {
	if due {
		return now
	}
	return time.Time{}
}
