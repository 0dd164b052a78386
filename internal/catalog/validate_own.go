package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// validateOwnParameters checks the declarations, as far as is possible without the plan's schemas.
func (p *Plan) validateOwnParameters(atList reporter) {
	if len(p.Parameters) > maxOwnParameters {
		atList.add(schema.Invalid, "has %d entries; the limit is %d", len(p.Parameters), maxOwnParameters)
		return
	}
	for _, name := range p.ownNames() {
		at := atList.key(string(name))
		parent, key := name.split()
		switch {
		case !ownKey.MatchString(key) || strings.HasPrefix(string(name), "."):
			at.add(schema.Invalid, "must be named like costCentre, networking.dualStack or %ssandbox, "+
				"in letters, digits and underscores", poolPrefix)
		case parent == poolsName && !strings.HasPrefix(string(name), poolPrefix):
			at.add(schema.Invalid, "is in a list; write %s%s", poolPrefix, key)
		case parent == "" && slices.Contains(builtin.names(), key):
			at.add(schema.Duplicate, "is a built-in parameter; set its default under defaults")
		case parent == "" && slices.Contains(model.PlanFields(), model.Field(key)):
			at.add(schema.Forbidden, "is a name that Trellis uses itself; choose another")
		default:
			p.own(name).validate(at, slices.Contains(p.Fixed, string(name)))
		}
	}
}

func (o OwnParameter) validate(at reporter, fixed bool) {
	atSchema, problemsBefore := at.key("schema"), len(*at.problems)
	keywords := keysOf(o.Schema)
	schema.CheckKeywords(o.Schema, atSchema.path, at.problems)
	switch {
	case len(*at.problems) > problemsBefore:
	case keywords["type"] == nil:
		atSchema.add(schema.Required, "must be an object with a type, such as {type: string}")
	case keywords["default"] != nil:
		atSchema.key("default").add(schema.Forbidden, "belongs beside schema, not in it")
	case string(keywords["required"]) == "true" || string(keywords["required"]) == "false":
		atSchema.key("required").add(schema.Forbidden, "belongs beside schema, not in it")
	case o.Required && (o.Default != nil || fixed):
		at.key("required").add(schema.Conflict, "cannot go with a default, or with the plan's fixed")
	default:
		o.validateValues(at)
	}
}

// validateValues checks the default and the example against the schema.
func (o OwnParameter) validateValues(at reporter) {
	if err := schema.CheckVerbatim(o.Schema); err != nil {
		at.key("schema").add(schema.Invalid, "is not usable: %v", err)
		return
	}
	both := schema.Object("").With("default", &schema.Schema{Verbatim: o.Schema}).With("example", &schema.Schema{Verbatim: o.Schema})
	document, err := schema.Compile(both)
	if err != nil {
		at.key("schema").add(schema.Invalid, "is not usable: %v", err)
		return
	}
	at.addAll(document.Check(encode(struct {
		Default json.RawMessage `json:"default,omitempty"`
		Example json.RawMessage `json:"example,omitempty"`
	}{o.Default, o.Example})))
}

// validateParents checks that each nested parameter is inside an object that the plan has, under a new key.
func (p *ResolvedPlan) validateParents(atList reporter) {
	objects := map[string]*schema.Schema{poolsName: poolsSchema(p).Items}
	var parents []string
	for _, param := range builtin.parameters {
		if property := param.schema(p); property != nil && property.Properties != nil && !param.merges() {
			objects[param.name()] = property
			parents = append(parents, param.name())
		}
	}
	for _, name := range p.ownNames() {
		parent, key := name.split()
		at := atList.key(string(name))
		switch {
		case parent == "":
		case objects[parent] == nil:
			at.add(schema.UnknownKey, "%s is not an object of this plan%s",
				schema.Quote(parent), schema.Alternatives(parent, append(parents, poolsName+"[]")))
		case objects[parent].Properties[key] != nil:
			at.add(schema.Duplicate, "is a built-in parameter")
		case p.own(name).Required && slices.Contains(p.Fixed, parent):
			at.key("required").add(schema.Conflict, "cannot be met, because the plan fixes %s", parent)
		}
	}
}
