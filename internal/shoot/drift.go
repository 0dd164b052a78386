package shoot

import (
	"slices"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
)

// FieldDrift is a field in which a live Shoot differs from its instance's spec.
type FieldDrift struct {
	Field model.Field `json:"field"`
	// Changes is what a repair would change in the Shoot. It is empty for a value that is kept elsewhere.
	Changes []Change `json:"changes,omitempty"`
	// RepairError says why the field cannot be repaired. It is empty if it can.
	RepairError string `json:"obstacle,omitempty"`
}

// Drift compares a live Shoot with its instance, by rendering each field onto it and looking for
// changes. What Gardener changes by itself is not drift: a version that maintenance has raised, a window
// that it chose, or hibernation on a schedule.
func Drift(live *gardener.Shoot, instance *model.Instance) (drift []FieldDrift) {
	spec := instance.ApplyHold(instance.Spec)
	compared := []model.Field{model.FieldTenant, model.FieldShoot}
	for _, r := range renderers(spec) {
		switch {
		case r.storage == inOtherObject && slices.Contains(instance.Status.Details.DirtyFields, r.field):
			// The Shoot does not show this value, so it counts as drift until an update of it succeeds.
			drift = append(drift, FieldDrift{Field: r.field})
		case r.ignoreDrift == nil || !r.ignoreDrift(live, spec):
			compared = append(compared, r.field)
		}
	}
	// Most Shoots have no drift, and rendering all fields at once shows that fastest.
	repaired, err := Update(live, instance, instance.Config, compared)
	if err != nil || len(Diff(live, repaired)) > 0 {
		drift = append(drift, driftByField(live, instance, compared)...)
	}
	for _, field := range instance.Status.Details.DirtyFields {
		reported := slices.ContainsFunc(drift, func(d FieldDrift) bool { return d.Field == field })
		if !reported && onlyRepairRestates(field, spec) {
			drift = append(drift, FieldDrift{Field: field})
		}
	}
	return drift
}

// onlyRepairRestates reports whether no customer's request names a field. A plan that failed to apply may have left
// it on the Shoot, and been taken back since.
func onlyRepairRestates(field model.Field, spec model.Spec) bool {
	rendered := slices.ContainsFunc(renderers(spec), func(r renderer) bool { return r.field == field })
	return field == model.FieldShoot || field == model.FieldVolumeType || field == model.FieldImage ||
		!rendered && strings.HasPrefix(string(field), string(model.FieldExtensions)+".")
}

// driftByField attributes each changed path to the first of the fields that would repair it.
func driftByField(live *gardener.Shoot, instance *model.Instance, fields []model.Field) (drift []FieldDrift) {
	reported := map[string]bool{}
	for _, field := range fields {
		repaired, err := Update(live, instance, instance.Config, []model.Field{field})
		if err != nil {
			drift = append(drift, FieldDrift{Field: field, RepairError: err.Error()})
			continue
		}
		changes := slices.DeleteFunc(Diff(live, repaired), func(change Change) bool { return reported[change.Path] })
		for _, change := range changes {
			reported[change.Path] = true
		}
		if len(changes) > 0 {
			drift = append(drift, FieldDrift{Field: field, Changes: changes})
		}
	}
	return drift
}
