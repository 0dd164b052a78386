package catalog

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

var clusterParameters = parameterGroup{parameters: []parameter{
	{
		field: model.FieldName,
		title: "Name",
		schema: func(*ResolvedPlan) *schema.Schema {
			return schema.Text("The cluster's name, for people; it need not be unique. "+
				"Without it, the instance's name in the platform.", 255).Matching(printable, printableHint)
		},
		resolve: func(r *resolver, path fieldPath) {
			r.spec.Name = cmp.Or(value[string](r, path), r.context.InstanceName)
		},
		outdated: func(t transition) bool {
			renamed := t.context.InstanceName != t.current.Context.InstanceName
			return renamed || t.defaultChanged(model.FieldName)
		},
	},
	{
		field: model.FieldRegion,
		title: "Region",
		schema: func(p *ResolvedPlan) *schema.Schema {
			return planChoice("The cloud region that the nodes run in.", p.regions)
		},
		resolve:      resolveRegion,
		defaultValue: func(p *Plan) json.RawMessage { return firstOf(p.Regions) },
		checkDefault: requireDefault,
		immutable:    true,
	},
}}

func resolveRegion(r *resolver, path fieldPath) {
	region := value[string](r, path)
	switch {
	case r.before != nil && region != r.before.Region:
		r.problems.Add(schema.CannotChange, path,
			"is %s, and a cluster cannot move; create a new instance", r.before.Region)
	case r.before == nil && r.plan.profile != nil && !slices.Contains(r.plan.regions, region):
		r.problems.AddNotOffered(path, region, "", r.plan.regions)
	default:
		r.spec.Region = region
	}
}
