package steps

import (
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// Progress returns the percentage and description of Gardener's work, or "" if there is none.
func (d Deps) Progress(instance *model.Instance, generation int64) (string, error) {
	watched, err := d.Garden.Watched(instance.RuntimeID, instance.ShootName)
	if err != nil || watched == nil {
		return "", err
	}
	switch verdict := shoot.Judge(watched, generation); verdict.Outcome {
	case shoot.Working:
		return verdict.Description, nil
	case shoot.Succeeded:
		return "100%, " + verdict.Description, nil
	default:
		return "", nil
	}
}

// SleepsAsAsked reports whether the Shoot is known to stand as asked, asleep or awake. A schedule
// changes that behind the parameters' back.
func (d Deps) SleepsAsAsked(instance *model.Instance, asleep bool) bool {
	watched, err := d.Garden.Watched(instance.RuntimeID, instance.ShootName)
	return err == nil && watched != nil && shoot.ToSleep(watched) == asleep && watched.Status.IsHibernated == asleep
}
