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
	// From and Current are the instance's plan and configuration now.
	From    *Offer
	Current model.Config
	// Patch is the request's parameters. Context is the instance's, with what the request adds.
	Patch   json.RawMessage
	Context model.Context
	// Maintain asks for the plan's maintenance_info.
	Maintain bool
}

// Update returns the configuration that a change leads to in this plan, and the fields that it
// names. Only what changes is resolved afresh, so a value that is no longer on offer never stands in
// the way of changing another. Its error is a *ParameterError.
func (o *Offer) Update(change Change) (model.Config, []model.Field, error) {
	replanned := change.From.ID != o.ID
	if err := o.checkPlanChange(change); err != nil {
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
	merged, changed, suspect := stored.merge(patch), map[model.Field]bool{}, Values{}
	for name := range patch {
		changed[model.Field(name)] = !sameValue(stored[name], merged[name])
	}
	// The operator's egress ranges may have changed under a list that has not.
	changed[model.FieldAccessControl] = patch[string(model.FieldAccessControl)] != nil && (len(o.egressRanges) > 0 || changed[model.FieldAccessControl])
	for name, value := range merged.set() {
		if changed[model.Field(name)] || replanned && name != string(model.FieldKubernetesVersion) && name != string(model.FieldImageVersion) {
			suspect[name] = value
		}
	}
	for _, field := range o.implied(change, merged.set()) {
		changed[field] = true
	}

	d := o.draft(change.InstanceID, change.Context, merged.set(), append(o.checkShape(suspect), unknownNulls(patch)...))
	d.before = &change.Current.Spec
	if err := json.Unmarshal(encode(d.before), &d.spec); err != nil { // a deep copy
		return model.Config{}, nil, err
	}
	d.resolve(func(field model.Field) bool { return changed[field] })
	config := o.config(merged, change.Context, model.Spec{})
	config.MaintenanceVersion = change.Current.MaintenanceVersion
	if replanned {
		d.spec.Purpose = o.Purpose
	}
	if replanned || change.Maintain {
		config.MaintenanceVersion = o.MaintenanceInfo.Version
		changed[model.FieldKubernetesVersion] = d.raise(model.FieldKubernetesVersion, o.MaintenanceInfo.KubernetesVersion, o.kubernetes, &d.spec.KubernetesVersion)
		changed[model.FieldImageVersion] = d.raise(model.FieldImageVersion, o.MaintenanceInfo.MachineImageVersion, o.images, &d.spec.Image.Version)
	}
	config.Spec = d.spec
	return config, named(change, config, patch, changed), d.verdict()
}

func (o *Offer) checkPlanChange(change Change) error {
	switch from := change.From; {
	case from.ID == o.ID:
		return nil
	case !slices.Contains(from.Upgrades, o.Name) || from.Service != o.Service:
		return &ParameterError{Impossible: true, Message: fmt.Sprintf("plan %s cannot be changed to %s%s", from.Name, o.Name,
			schema.Alternatives("", from.Upgrades))}
	case !o.SoldIn(change.Context.PlatformRegion):
		return &ParameterError{Impossible: true, Message: o.notSold().Error()}
	}
	return nil
}

// implied returns the fields that change without a parameter: the name on a rename, and on a change
// of plan whatever the customer left to the plan and the new one has otherwise.
func (o *Offer) implied(change Change, given Values) (fields []model.Field) {
	from := change.From
	for _, p := range parameters {
		differs := !sameValue(from.Defaults[string(p.field)], o.Defaults[string(p.field)])
		switch p.field {
		case model.FieldName:
			differs = differs || change.Context.InstanceName != change.Current.Context.InstanceName
		case model.FieldZones:
			differs = o.ZoneCount > from.ZoneCount
		case model.FieldExtensions:
			differs = differs || !sameValue(encode(from.Extensions), encode(o.Extensions))
		case model.FieldModules:
			differs = differs || !sameValue(encode(from.Kyma), encode(o.Kyma))
		case model.FieldKubernetesVersion, model.FieldImageVersion:
			differs = false // only a parameter or maintenance_info raises a version
		}
		if differs && !p.immutable && (given[string(p.field)] == nil || p.field == model.FieldExtensions) {
			fields = append(fields, p.field)
		}
	}
	return fields
}

// raise brings a version up to the one that maintenance_info names, and reports whether it names one.
func (d *draft) raise(name model.Field, wanted string, offered []version, current *string) bool {
	chosen := newest(offered, wanted)
	switch {
	case wanted == "":
		return false
	case chosen == "":
		d.obstacles.Add(field(name), "is to be %s by the plan's maintenance_info, and the garden does not offer that; tell the operator", wanted)
	case *current == "" || semver.MustParse(chosen).GreaterThan(semver.MustParse(*current)):
		*current = chosen
	}
	return true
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

// named lists every field that the request names, whether its value changes or not, and those that
// change because of it. An extension's switch and config are fields of their own.
func named(change Change, config model.Config, patch Values, changed map[model.Field]bool) []model.Field {
	names := map[model.Field]bool{
		model.FieldPlan:   config.PlanID != change.Current.PlanID,
		model.FieldTenant: config.Tenant != change.Current.Tenant,
	}
	for _, p := range parameters {
		names[p.field] = !p.immutable && p.field != model.FieldExtensions && (changed[p.field] || patch[string(p.field)] != nil)
	}
	var asked map[string]Values
	_ = json.Unmarshal(patch[string(model.FieldExtensions)], &asked) // anything else has been refused, or names none
	for _, now := range config.Spec.Extensions {
		var was model.Extension
		if i := slices.IndexFunc(change.Current.Spec.Extensions, func(e model.Extension) bool { return e.Type == now.Type }); i >= 0 {
			was = change.Current.Spec.Extensions[i]
		}
		keys, mentioned := asked[now.Type]
		reset := mentioned && keys == nil
		names[model.ExtensionSwitch(now.Type)] = reset || keys["enabled"] != nil || was.Type == "" || was.Enabled != now.Enabled
		names[model.ExtensionConfig(now.Type)] = keys["providerConfig"] != nil || !sameValue(was.ProviderConfig, now.ProviderConfig)
	}
	maps.DeleteFunc(names, func(_ model.Field, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(names))
}
