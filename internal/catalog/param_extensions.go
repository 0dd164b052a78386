package catalog

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

type extensionValue struct {
	Enabled        *bool           `json:"enabled"`
	ProviderConfig json.RawMessage `json:"providerConfig"`
}

func extensionsSchema(o *ResolvedPlan) *schema.Schema {
	all := schema.Object("Gardener extensions, by type. The plan says which can be switched or configured. An update changes only those it names.")
	for _, extension := range o.Extensions {
		one := schema.Object("")
		if extension.Switchable {
			one.With("enabled", schema.Flag("Whether the extension runs."))
		}
		if extension.ProviderConfigSchema != nil {
			one.With("providerConfig", &schema.Schema{Verbatim: extension.ProviderConfigSchema})
		}
		if len(one.Order) > 0 {
			all.With(extension.Type, one)
		}
	}
	if len(all.Order) == 0 {
		return nil
	}
	return all
}

func resolveExtensions(d *draft, path at) {
	given, defaults := value[map[string]extensionValue](d, path), decode[map[string]extensionValue](d, path, d.Defaults[path[0]])
	d.spec.Extensions = nil
	for _, offered := range d.Extensions {
		extension := model.Extension{Type: offered.Type, Enabled: offered.Enabled, ProviderConfig: offered.ProviderConfig}
		for _, choice := range []extensionValue{defaults[offered.Type], given[offered.Type]} {
			extension.Enabled = *cmp.Or(choice.Enabled, &extension.Enabled)
			if choice.ProviderConfig != nil {
				extension.ProviderConfig = choice.ProviderConfig
			}
		}
		if config := extension.ProviderConfig; config != nil && config[0] != '{' {
			d.problems.Add(path.key(offered.Type).key("providerConfig"), "must be an object")
		}
		d.spec.Extensions = append(d.spec.Extensions, extension)
	}
	if d.named != nil {
		d.spec.Extensions = onlyNamed(d.named, d.before.Extensions, d.spec.Extensions)
	}
}

// onlyNamed keeps a plan's new defaults from reaching the extensions that a request is not about.
func onlyNamed(named fieldSet, before, resolved []model.Extension) []model.Extension {
	extensions := slices.Clone(before)
	for _, fresh := range resolved {
		toggle, config := named[model.ExtensionSwitch(fresh.Type)], named[model.ExtensionConfig(fresh.Type)]
		i := slices.IndexFunc(extensions, func(e model.Extension) bool { return e.Type == fresh.Type })
		if i < 0 && (toggle || config) {
			extensions = append(extensions, fresh)
		}
		if i >= 0 && toggle {
			extensions[i].Enabled = fresh.Enabled
		}
		if i >= 0 && config {
			extensions[i].ProviderConfig = fresh.ProviderConfig
		}
	}
	return extensions
}

func ingressSchema(o *ResolvedPlan) *schema.Schema {
	if !slices.ContainsFunc(o.Extensions, func(e Extension) bool { return e.Type == model.FilterExtension }) {
		return nil
	}
	return schema.Flag("Whether traffic from the addresses that the network filter blocks is dropped too, not only traffic to them.")
}

func resolveIngress(d *draft, path at) { d.spec.IngressFiltering = value[bool](d, path) }

func checkIngressHasFilter(d *draft) {
	filtering := slices.ContainsFunc(d.spec.Extensions, func(e model.Extension) bool { return e.Type == model.FilterExtension && e.Enabled })
	if d.spec.IngressFiltering && !filtering {
		d.problems.Add(field(model.FieldIngressFiltering), "needs the extension %s; enable that, or set this to false", model.FilterExtension)
	}
}
