package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// Change is a request to update an instance.
type Change struct {
	InstanceID string
	// From and Current are the instance's plan and configuration now. Unsettled is the fields that
	// updates which failed may have left otherwise on the Shoot.
	From        *ResolvedPlan
	Current     model.Config
	DirtyFields []model.Field

	// Patch and Context are the request's parameters and context.
	Patch   json.RawMessage
	Context model.Context
	// StatesPlan is whether the request has a plan_id. Maintain asks for the plan's maintenance_info.
	StatesPlan, Maintain bool
}

// fieldSet is some of a spec's fields.
type fieldSet map[model.Field]bool

// Update returns the configuration that a change leads to in this plan, and the fields that it
// names. Only what changes is resolved afresh, so a value that is no longer on offer never stands in
// the way of changing another. Its error is a *ParameterError.
func (o *ResolvedPlan) Update(change Change) (model.Config, []model.Field, error) {
	replanned, context := change.From.ID != o.ID, change.Current.Context.Updated(change.Context)
	if err := o.checkPlanChange(change.From, context); err != nil {
		return model.Config{}, nil, err
	}
	patch, err := valuesOf(change.Patch)
	if err != nil {
		return model.Config{}, nil, err
	}
	stored, err := valuesOf(change.Current.Parameters)
	if err != nil {
		return model.Config{}, nil, err
	}
	merged := stored.merge(patch)
	changed := o.changed(patch, stored, merged)
	suspect := merged.set()
	maps.DeleteFunc(suspect, func(name string, _ json.RawMessage) bool {
		field := model.Field(name)
		return !changed[field] && (!replanned || field == model.FieldKubernetesVersion || field == model.FieldImageVersion)
	})
	for _, field := range o.implied(change, context, merged.set()) {
		changed[field] = true
	}

	d := o.draft(change.InstanceID, context, merged.set(), append(o.checkShape(suspect), o.checkNulls(patch, stored)...))
	named := change.named(patch, stored)
	if d.before = &change.Current.Spec; !replanned {
		d.named = named
	}
	if err := json.Unmarshal(encode(d.before), &d.spec); err != nil { // a deep copy
		return model.Config{}, nil, err
	}
	d.resolve(func(field model.Field) bool { return changed[field] })

	version := change.Current.MaintenanceVersion
	if info := o.MaintenanceInfo; replanned || change.Maintain {
		version = info.Version
		d.raise(named, model.FieldKubernetesVersion, info.KubernetesVersion, o.kubernetes, &d.spec.KubernetesVersion)
		d.raise(named, model.FieldImageVersion, info.MachineImageVersion, o.images, &d.spec.Image.Version)
	}
	if replanned {
		d.spec.Purpose, named[model.FieldPlan] = o.Purpose, true
	}
	config := o.config(merged, context, d.spec)
	config.MaintenanceVersion = version
	return config, named.with(changed, change.Current, config), d.verdict()
}

func (o *ResolvedPlan) checkPlanChange(from *ResolvedPlan, context model.Context) error {
	switch {
	case from.ID == o.ID:
		return nil
	case !slices.Contains(from.Upgrades, o.Name) || from.Service != o.Service:
		return &ParameterError{Impossible: true, Message: fmt.Sprintf("plan %s cannot be changed to %s%s", from.Name, o.Name,
			schema.Alternatives("", from.Upgrades))}
	case !o.SoldIn(context.PlatformRegion):
		return &ParameterError{Impossible: true, Message: o.notSold().Error()}
	}
	return nil
}

// changed returns the parameters whose values a patch changes. An access control list always counts,
// since the operator's own ranges may have changed under it; so do extensions, whose parts go one by one.
func (o *ResolvedPlan) changed(patch, stored, merged Values) fieldSet {
	changed := fieldSet{}
	for name := range patch {
		field := model.Field(name)
		always := field == model.FieldAccessControl || field == model.FieldExtensions
		changed[field] = !sameValue(stored[name], merged[name]) || always && o.CreateSchema.Properties[name] != nil
	}
	return changed
}

// implied returns the fields that change without a parameter: the name on a rename, and on a change
// of plan whatever the customer left to the plan and the new one has otherwise.
func (o *ResolvedPlan) implied(change Change, context model.Context, given Values) (fields []model.Field) {
	from := change.From
	for _, p := range parameters {
		differs := !sameValue(from.Defaults[string(p.field)], o.Defaults[string(p.field)])
		switch p.field {
		case model.FieldName:
			differs = differs || context.InstanceName != change.Current.Context.InstanceName
		case model.FieldZones:
			differs = o.ZoneCount > from.ZoneCount
		case model.FieldExtensions:
			differs = differs || !sameValue(encode(from.Extensions), encode(o.Extensions))
		case model.FieldModules:
			differs = change.Current.Spec.Kyma == nil && o.Kyma != nil && from.Kyma == nil // modules that run stay
		case model.FieldKubernetesVersion, model.FieldImageVersion:
			differs = false // only a parameter or maintenance_info raises a version
		}
		if differs && !p.immutable && (given[string(p.field)] == nil || p.field == model.FieldExtensions) {
			fields = append(fields, p.field)
		}
	}
	return fields
}

// raise brings a version up to the one that maintenance_info names, if it names one.
func (d *draft) raise(named fieldSet, name model.Field, wanted string, offered []version, current *string) {
	if wanted == "" {
		return
	}
	named[name] = true
	if chosen := newest(offered, wanted); chosen == "" {
		d.obstacles.Add(field(name), "is to be %s by the plan's maintenance_info, and the garden does not offer that; tell the operator", wanted)
	} else if *current == "" || semver.MustParse(chosen).GreaterThan(semver.MustParse(*current)) {
		*current = chosen
	}
}

func (d *draft) verdict() error {
	switch {
	case len(d.problems) > 0:
		return reject(slices.Concat(d.problems, d.obstacles))
	case len(d.obstacles) > 0:
		return &ParameterError{Impossible: true, Message: "this change is not possible: " + d.obstacles.String()}
	}
	return nil
}
