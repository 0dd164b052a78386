package shoot

import (
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
)

// Deviation is a field in which a live Shoot is not as its instance says.
type Deviation struct {
	Field model.Field `json:"field"`
	// Changes is what a repair would do to the Shoot itself. Obstacle says why none can.
	Changes  []Change `json:"changes,omitempty"`
	Obstacle string   `json:"obstacle,omitempty"`
}

// Deviations compares a live Shoot with its instance. What Gardener may change by itself is none:
// a version that maintenance has raised, a window that it chose, hibernation on a schedule.
func Deviations(live *gardener.Shoot, instance *model.Instance) (deviations []Deviation) {
	// These live outside the Shoot, and are suspect for as long as an update of them has not succeeded.
	for _, field := range []model.Field{model.FieldOIDC, model.FieldAdministrators, model.FieldModules} {
		if slices.Contains(instance.Status.Details.DirtyFields, field) {
			deviations = append(deviations, Deviation{Field: field})
		}
	}
	fields := slices.DeleteFunc(watchedFields(live, instance.ApplyHold(instance.Spec)), func(field model.Field) bool {
		return field == model.FieldOIDC && slices.Contains(instance.Status.Details.DirtyFields, field)
	})
	if all, err := Update(live, instance, instance.Config, fields); err == nil && len(Diff(live, all)) == 0 {
		return deviations
	}
	var told []string
	for _, field := range fields {
		updated, err := Update(live, instance, instance.Config, []model.Field{field})
		if err != nil {
			deviations = append(deviations, Deviation{Field: field, Obstacle: err.Error()})
			continue
		}
		changes := slices.DeleteFunc(Diff(live, updated), func(change Change) bool { return slices.Contains(told, change.Path) })
		for _, change := range changes {
			told = append(told, change.Path)
		}
		if len(changes) > 0 {
			deviations = append(deviations, Deviation{Field: field, Changes: changes})
		}
	}
	return deviations
}

func watchedFields(live *gardener.Shoot, spec model.Spec) []model.Field {
	fields := []model.Field{model.FieldTenant}
	for _, setter := range setters {
		switch field := setter.field; {
		case field == model.FieldMaintenanceWindow && spec.MaintenanceWindow == model.Window{}:
		case field == model.FieldHibernated && (len(spec.HibernationSchedules) > 0 || ToSleep(live) == spec.Hibernated):
		default:
			fields = append(fields, field)
		}
	}
	for _, extension := range spec.Extensions {
		if !Switched(live, extension) {
			fields = append(fields, model.ExtensionSwitch(extension.Type))
		}
		if len(extension.ProviderConfig) > 0 {
			fields = append(fields, model.ExtensionConfig(extension.Type))
		}
	}
	return append(fields, model.FieldIngressFiltering)
}
