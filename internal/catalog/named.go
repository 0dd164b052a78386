package catalog

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// named returns the fields that a request speaks of, whether their values change or not. To state
// the plan or the context again is to speak of what a failed change of those has left behind.
func (c Change) named(patch, stored Values) fieldSet {
	named := fieldSet{}
	for name := range patch {
		named[model.Field(name)] = true
	}
	extensions := patch[string(model.FieldExtensions)]
	resetAll := string(extensions) == "null"
	if resetAll {
		extensions = stored[string(model.FieldExtensions)]
	}
	for extensionType, value := range object(extensions) {
		keys, reset := object(value), string(value) == "null"
		if reset {
			keys = object(object(stored[string(model.FieldExtensions)])[extensionType])
		}
		named[model.ExtensionSwitch(extensionType)] = reset || keys["enabled"] != nil
		named[model.ExtensionConfig(extensionType)] = keys["providerConfig"] != nil
	}
	undoPlan := c.StatesPlan && slices.Contains(c.DirtyFields, model.FieldPlan)
	for _, field := range c.DirtyFields {
		named[field] = named[field] || undoPlan ||
			resetAll && strings.HasPrefix(string(field), string(model.FieldExtensions)+".") ||
			field == model.FieldTenant && c.Context.Tenant() != model.Tenant{} ||
			field == model.FieldName && c.Context.InstanceName != ""
	}
	return named
}

// with adds the fields that change as a consequence, and lists those that the Shoot can be given.
func (named fieldSet) with(changed fieldSet, before, after model.Config) []model.Field {
	all := maps.Clone(named)
	all[model.FieldTenant] = all[model.FieldTenant] || before.Tenant != after.Tenant
	for _, p := range parameters {
		all[p.field] = (all[p.field] || changed[p.field]) && !p.immutable && p.field != model.FieldExtensions
	}
	for _, now := range after.Spec.Extensions {
		was := findExtension(before.Spec.Extensions, now.Type)
		toggle, config := model.ExtensionSwitch(now.Type), model.ExtensionConfig(now.Type)
		all[toggle] = all[toggle] || was.Type == "" || was.Enabled != now.Enabled
		all[config] = all[config] || !sameValue(was.ProviderConfig, now.ProviderConfig)
	}
	maps.DeleteFunc(all, func(_ model.Field, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(all))
}

// findExtension returns an extension's entry, which is empty if there is none.
func findExtension(extensions []model.Extension, extensionType string) model.Extension {
	if i := slices.IndexFunc(extensions, func(e model.Extension) bool { return e.Type == extensionType }); i >= 0 {
		return extensions[i]
	}
	return model.Extension{}
}

// object splits a JSON object. Anything else has no keys, and is the schema's to refuse.
func object(encoded json.RawMessage) (values Values) {
	_ = json.Unmarshal(encoded, &values)
	return values
}

// checkNulls holds the nulls of a patch, which the schema never sees, to the keys that the plan
// offers. What the instance has stored can always be taken away.
func (o *ResolvedPlan) checkNulls(patch, stored Values) (problems schema.Problems) {
	var check func(path at, patch, stored Values, offered *schema.Schema)
	check = func(path at, patch, stored Values, offered *schema.Schema) {
		for _, key := range slices.Sorted(maps.Keys(patch)) {
			switch property := offered.Properties[key]; {
			case string(patch[key]) != "null":
				if property != nil && len(path) < extensionsDepth && path.key(key)[0] == string(model.FieldExtensions) {
					check(path.key(key), object(patch[key]), object(stored[key]), property)
				} else if property == nil && len(path) == 1 {
					check(path.key(key), object(patch[key]), object(stored[key]), schema.Object(""))
				}
			case property == nil && stored[key] == nil:
				problems.Add(path.key(key), "is not a key that plan %s offers%s", o.Name, schema.Alternatives(key, offered.Order))
			}
		}
	}
	check(nil, patch, stored, o.CreateSchema.Schema)
	return problems
}
