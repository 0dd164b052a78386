package shoot

import (
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
)

// renderer says how one field of a spec reaches a Shoot. Render, Update and drift detection all use it.
// Every parameter needs one. For most, field and set are enough.
type renderer struct {
	field model.Field
	// set writes the field to a new or live Shoot and changes nothing else. It must also remove a value
	// that the spec does not have. It is nil if no part of the value is in the Shoot.
	set func(*gardener.Shoot, model.Spec) error

	// createOnly marks a field that Gardener never lets change. Update and drift detection skip it.
	createOnly bool
	// ignoreDrift reports whether a difference between the live Shoot and the spec is expected.
	ignoreDrift func(live *gardener.Shoot, spec model.Spec) bool
	// coveredBy names a field whose set writes this field too. When both are selected, only that one runs.
	coveredBy model.Field
	// storage says where the value is kept. The zero value is inShoot.
	storage storage
}

type storage int

const (
	inShoot storage = iota
	// inOtherObject values are written by a step of their own, such as the OIDC ConfigMap.
	inOtherObject
	// inBroker values are only in the broker's database.
	inBroker
)

// renderers returns every renderer in the order in which they run, so one may rely on an earlier one.
// Each list is declared in the file that has its functions.
func renderers(spec model.Spec) []renderer {
	return slices.Concat(
		clusterRenderers,
		controlPlaneRenderers,
		oidcRenderers,
		workerRenderers,
		hibernationRenderers,
		extensionRenderers(spec),
		externalRenderers,
	)
}

// externalRenderers are the parameters that leave no trace in the Shoot.
var externalRenderers = []renderer{
	{field: model.FieldAdministrators, storage: inOtherObject},
	{field: model.FieldAdministratorGroups, storage: inOtherObject},
	{field: model.FieldModules, storage: inOtherObject},
	{field: model.FieldDeletionProtection, storage: inBroker},
}

// ExternalFields returns the fields whose values are kept outside the Shoot, so that its diff does not show them.
func ExternalFields() (fields []model.Field) {
	for _, r := range renderers(model.Spec{}) {
		if r.storage != inShoot {
			fields = append(fields, r.field)
		}
	}
	return fields
}

// apply runs the selected renderers on a Shoot.
func apply(shoot *gardener.Shoot, spec model.Spec, selected []renderer) error {
	for _, r := range selected {
		covered := slices.ContainsFunc(selected, func(other renderer) bool { return other.field == r.coveredBy })
		if r.set == nil || covered {
			continue
		}
		if err := r.set(shoot, spec); err != nil {
			return err
		}
	}
	return nil
}

// always is the ignoreDrift of a field that operators may change by hand.
func always(*gardener.Shoot, model.Spec) bool { return true }

// find returns a pointer to the first element that matches, or nil.
func find[T any](list []T, match func(T) bool) *T {
	i := slices.IndexFunc(list, match)
	if i < 0 {
		return nil
	}
	return &list[i]
}

// ensure allocates what *field points to if it is nil, and returns it.
func ensure[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

// optional returns a pointer to a value, or nil for the zero value.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
