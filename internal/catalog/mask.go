package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/trellis-broker/trellis/internal/model"
)

// fieldSet is a set of fields. All its values are true.
type fieldSet map[model.Field]bool

func (s fieldSet) has(field model.Field) bool { return s[field] }

func (s fieldSet) add(fields ...model.Field) {
	for _, field := range fields {
		s[field] = true
	}
}

// requestedFields returns the fields that a request names, whether or not their values change.
func (c Change) requestedFields(patch, stored Values) fieldSet {
	fields := fieldSet{}
	for name := range patch {
		fields.add(model.Field(name))
	}
	fields.add(requestedExtensionFields(patch, stored)...)
	for _, field := range c.DirtyFields {
		if c.restates(field, patch) {
			fields.add(field)
		}
	}
	return fields
}

// restates reports whether a request covers a dirty field without naming it. For example, sending the
// plan again covers everything that a failed plan change has left on the Shoot.
func (c Change) restates(dirty model.Field, patch Values) bool {
	parameter, _, isKey := strings.Cut(string(dirty), ".")
	switch {
	case c.HasPlanID && slices.Contains(c.DirtyFields, model.FieldPlan):
		return true
	case dirty == model.FieldShoot:
		return slices.ContainsFunc(c.DirtyFields, func(field model.Field) bool { return patch[string(field)] != nil })
	case dirty == model.FieldKubernetesPin || dirty == model.FieldImagePin:
		return patch[parameter] != nil
	case isKey:
		return isNull(patch[parameter])
	case dirty == model.FieldTenant:
		return c.Context.Tenant() != model.Tenant{}
	case dirty == model.FieldName:
		return c.Context.InstanceName != ""
	}
	return false
}

// requestedExtensionFields returns the extensions' switches and configs that a patch sets or resets.
func requestedExtensionFields(patch, stored Values) (fields []model.Field) {
	const name = string(model.FieldExtensions)
	storedExtensions := keysOf(stored[name])
	extensions := keysOf(patch[name])
	if isNull(patch[name]) {
		extensions = storedExtensions
	}
	for extensionType, value := range extensions {
		keys := keysOf(value)
		if isNull(value) {
			keys = keysOf(storedExtensions[extensionType])
		}
		if isNull(value) || keys["enabled"] != nil {
			fields = append(fields, model.ExtensionSwitch(extensionType))
		}
		if keys["providerConfig"] != nil {
			fields = append(fields, model.ExtensionConfig(extensionType))
		}
	}
	return fields
}

// changedExtensionFields returns the extensions' switches and configs that differ between two specs.
func changedExtensionFields(before, after []model.Extension) (fields []model.Field) {
	for _, extension := range after {
		var old model.Extension
		i := extensionIndex(before, extension.Type)
		if i >= 0 {
			old = before[i]
		}
		if i < 0 || old.Enabled != extension.Enabled {
			fields = append(fields, model.ExtensionSwitch(extension.Type))
		}
		if !sameValue(old.ProviderConfig, extension.ProviderConfig) {
			fields = append(fields, model.ExtensionConfig(extension.Type))
		}
	}
	return fields
}

func changedPins(before, after model.Spec) (fields []model.Field) {
	if before.KubernetesPinned != after.KubernetesPinned {
		fields = append(fields, model.FieldKubernetesPin)
	}
	if before.ImagePinned != after.ImagePinned {
		fields = append(fields, model.FieldImagePin)
	}
	return fields
}

// updateMask returns the sorted fields that an update writes: those that were requested, and those
// that change as a consequence.
func updateMask(requested, changed fieldSet, before, after model.Config) []model.Field {
	mask := maps.Clone(requested)
	maps.Copy(mask, changed)
	if before.Tenant != after.Tenant {
		mask.add(model.FieldTenant)
	}
	mask.add(changedExtensionFields(before.Spec.Extensions, after.Spec.Extensions)...)
	mask.add(changedPins(before.Spec, after.Spec)...)
	for _, param := range builtin.parameters {
		if param.immutable || param.merges() {
			delete(mask, param.field)
		}
	}
	return slices.Sorted(maps.Keys(mask))
}
