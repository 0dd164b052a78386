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
	switch verdict := shoot.OperationStatus(watched, generation); verdict.Outcome {
	case shoot.Working:
		return verdict.Description, nil
	case shoot.Succeeded:
		return "100%, " + verdict.Description, nil
	default:
		return "", nil
	}
}

// Strays covers what schedules and people switch: hibernation and extensions. When the watch
// cannot tell, it errs towards an update that turns out to be needless.
func (d Deps) Strays(instance *model.Instance, spec model.Spec, field model.Field) bool {
	watched, err := d.Garden.Watched(instance.RuntimeID, instance.ShootName)
	unknown := err != nil || watched == nil
	if field == model.FieldHibernated {
		spec = instance.ApplyHold(spec)
		return unknown || shoot.ToSleep(watched) != spec.Hibernated || watched.Status.IsHibernated != spec.Hibernated
	}
	for _, extension := range spec.Extensions {
		if field == model.ExtensionSwitch(extension.Type) {
			return unknown || !shoot.Switched(watched, extension)
		}
	}
	return false
}
