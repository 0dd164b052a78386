package catalog

import (
	"cmp"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

var moduleParameters = parameterGroup{parameters: []parameter{{
	field:   model.FieldModules,
	title:   "Modules",
	schema:  modulesSchema,
	resolve: resolveModules,
	// A plan change installs the new plan's modules only on a runtime that has no Kyma resource yet.
	outdated: func(t transition) bool {
		return t.current.Spec.Kyma == nil && t.from.Kyma == nil && t.to.Kyma != nil
	},
}}}

type modulesValue struct {
	Default *bool          `json:"default"`
	Channel string         `json:"channel"`
	List    []model.Module `json:"list"`
}

func modulesSchema(p *ResolvedPlan) *schema.Schema {
	if p.Kyma == nil {
		return nil
	}
	channel := func(description string) *schema.Schema {
		text := &schema.Schema{Type: "string", Description: description}
		return text.Matching(`^([a-z]{3,32})?$`, "a channel's name, such as regular or fast")
	}
	module := schema.Object("").
		With("name", schema.Text("The module's name.", 63).Matching(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`, dnsLabelHint)).
		With("channel", channel("Without it, the channel of all modules.")).
		With("customResourcePolicy", schema.Choice("Whether the module's own resource is created with it.",
			"CreateAndDelete", "Ignore", "")).
		Require("name")
	return schema.Object("The Kyma modules to install: the plan's, none, or a list.").
		With("default", schema.Flag("True for the plan's modules, false for none.")).
		With("channel", channel("The release channel. Without it, the plan's.")).
		With("list", schema.List("The modules, in place of the plan's.", module, 50))
}

func resolveModules(r *resolver, path fieldPath) {
	if r.plan.Kyma == nil {
		return // a runtime keeps its Kyma resource when it moves to a plan without kyma
	}
	given := value[modulesValue](r, path)
	kyma := model.Kyma{Channel: cmp.Or(given.Channel, r.plan.Kyma.Channel), Modules: given.List}
	switch {
	case given.Default != nil && given.List != nil:
		r.problems.Add(schema.Conflict, path, "has both default and list; give one")
	case given.List == nil && (given.Default == nil || *given.Default):
		kyma.Modules = r.plan.Kyma.Modules
	}
	if current := r.spec.Kyma; current != nil && r.keeps(path.key("channel")) {
		kyma.Channel = current.Channel
	}
	if current := r.spec.Kyma; current != nil && r.keeps(path.key("default")) && r.keeps(path.key("list")) {
		kyma.Modules = current.Modules
	}
	for i, module := range given.List {
		if slices.ContainsFunc(given.List[:i], func(m model.Module) bool { return m.Name == module.Name }) {
			r.problems.Add(schema.Duplicate, path.key("list").index(i).key("name"),
				"%s is in the list twice", schema.Quote(module.Name))
		}
	}
	r.spec.Kyma = &kyma
}
