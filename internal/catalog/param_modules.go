package catalog

import (
	"cmp"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

type modulesValue struct {
	Default *bool          `json:"default"`
	Channel string         `json:"channel"`
	List    []model.Module `json:"list"`
}

func modulesSchema(o *ResolvedPlan) *schema.Schema {
	if o.Kyma == nil {
		return nil
	}
	channel := func(description string) *schema.Schema {
		return (&schema.Schema{Type: "string", Description: description}).Like(`^([a-z]{3,32})?$`, "a channel's name, such as regular or fast")
	}
	module := schema.Object("").
		With("name", schema.Text("The module's name.", 63).Like(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`, "lower-case letters and digits, with dashes between them")).
		With("channel", channel("Without it, the channel of all modules.")).
		With("customResourcePolicy", schema.Choice("Whether the module's own resource is created with it.", "CreateAndDelete", "Ignore", "")).
		Needs("name")
	return schema.Object("The Kyma modules to install: the plan's, none, or a list.").
		With("default", schema.Flag("True for the plan's modules, false for none.")).
		With("channel", channel("The release channel. Without it, the plan's.")).
		With("list", schema.List("The modules, in place of the plan's.", module, 50))
}

func resolveModules(d *draft, path at) {
	if d.Kyma == nil {
		return // a runtime that has a Kyma resource keeps it in a plan without one
	}
	given := value[modulesValue](d, path)
	kyma := model.Kyma{Channel: cmp.Or(given.Channel, d.Kyma.Channel), Modules: given.List}
	switch {
	case given.Default != nil && given.List != nil:
		d.problems.Add(path, "has both default and list; give one")
	case given.List == nil && (given.Default == nil || *given.Default):
		kyma.Modules = d.Kyma.Modules
	}
	for i, module := range given.List {
		if slices.ContainsFunc(given.List[:i], func(m model.Module) bool { return m.Name == module.Name }) {
			d.problems.Add(path.key("list").index(i).key("name"), "%s is in the list twice", schema.Quote(module.Name))
		}
	}
	d.spec.Kyma = &kyma
}
