package catalog

import (
	"encoding/json"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// parameter declares something that a customer can set. The published schemas, validation, the
// plans' defaults and fixed lists, updates and the manual's reference all derive from it.
//
// Only field, title, schema and resolve are required. With those alone, a plan can default or fix the
// parameter, an update replaces its value, and a plan change applies the new plan's default unless
// the customer has set a value.
type parameter struct {
	field model.Field
	title string
	// schema returns the JSON schema of the value, or nil if the plan does not have the parameter.
	schema func(*ResolvedPlan) *schema.Schema
	// resolve writes the value to the resolver's spec, and reports what the schema cannot check.
	resolve func(*resolver, fieldPath)

	// defaultValue returns the default for a plan that sets none in its defaults. It may return nil.
	defaultValue func(*Plan) json.RawMessage
	// checkDefault validates a plan's default, which may be nil, beyond the rules for a customer's value.
	checkDefault func(plan *Plan, value json.RawMessage, at reporter)
	// fixedInTrials keeps customers from setting the parameter in any trial plan.
	fixedInTrials bool

	// immutable leaves the parameter out of the update schema. Its resolve must report a changed value.
	immutable bool
	// mergeDepth is how many levels of keys an update merges. With zero, it replaces the whole value.
	mergeDepth int
	// alwaysResolve resolves the parameter whenever an update names it, even with an unchanged value.
	alwaysResolve bool
	// ignoresPlanChange keeps the value through a plan change, even if the new plan does not offer it.
	ignoresPlanChange bool
	// outdated reports whether an update must resolve the parameter again although the customer has not
	// set it. If it is nil, that happens when the new plan has another default.
	outdated func(transition) bool
}

// rule validates several parameters against one another. It runs when one of its fields has been
// resolved and none of them has a problem.
type rule struct {
	fields []model.Field
	check  func(*resolver)
}

// parameterGroup is the declarations of one param_*.go file.
type parameterGroup struct {
	parameters []parameter
	rules      []rule
}

// builtin is every built-in parameter and rule. Forms show the parameters in this order. They are
// resolved in it too, so one may read what an earlier one wrote to the spec.
var builtin = concatGroups(
	clusterParameters,
	mainPoolParameters,
	poolParameters,
	versionParameters,
	controlPlaneParameters,
	networkParameters,
	accessParameters,
	extensionParameters,
	moduleParameters,
	lifetimeParameters,
)

func concatGroups(groups ...parameterGroup) (all parameterGroup) {
	for _, group := range groups {
		all.parameters = append(all.parameters, group.parameters...)
		all.rules = append(all.rules, group.rules...)
	}
	return all
}

func (g parameterGroup) names() []string {
	names := make([]string, len(g.parameters))
	for i, param := range g.parameters {
		names[i] = param.name()
	}
	return names
}

// lookup returns a parameter's declaration, or the zero value if there is no such parameter.
func (g parameterGroup) lookup(name string) parameter {
	i := slices.IndexFunc(g.parameters, func(param parameter) bool { return param.name() == name })
	if i < 0 {
		return parameter{}
	}
	return g.parameters[i]
}

func (p parameter) name() string { return string(p.field) }

// merges reports whether an update changes the parameter key by key. The update mask then names those
// keys and not the parameter, and the plan still decides the keys that the customer has not set.
func (p parameter) merges() bool { return p.mergeDepth > 0 }

// keyDepth is mergeDepth, except that an object which cannot change merges too. So an update can set an
// operator's parameter in it without repeating the rest.
func (p parameter) keyDepth() int {
	if p.immutable {
		return 1
	}
	return p.mergeDepth
}

// The patterns that several parameters share, each with its description for error messages.
const (
	// printable keeps control characters out of text that others will see in terminals and logs.
	printable     = `^[^\x00-\x1f\x7f]*$`
	printableHint = "free of control characters"
	dnsLabel      = `^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	dnsLabelHint  = "lower-case letters and digits, with dashes between them"
)

// planChoice returns the schema of a string whose choices come from the plan and its cloud profile.
func planChoice(description string, values []string) *schema.Schema {
	choice := schema.Choice(description, values...)
	choice.EnumPerPlan = true
	return choice
}

// firstOf returns the first of a plan's choices as a default, or nil if the plan lists none.
func firstOf(choices []string) json.RawMessage {
	if len(choices) == 0 {
		return nil
	}
	return encode(choices[0])
}

// requireDefault is the checkDefault of a parameter that no cluster can do without.
func requireDefault(_ *Plan, value json.RawMessage, at reporter) {
	if value == nil {
		at.add(schema.Required, "is required, so that a customer need give no parameter")
	}
}

func clamp(value, lowest, highest int32) int32 { return min(max(value, lowest), highest) }
