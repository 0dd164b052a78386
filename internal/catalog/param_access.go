package catalog

import (
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

var accessParameters = parameterGroup{parameters: []parameter{
	{
		field:   model.FieldAdministrators,
		title:   "Administrators",
		schema:  administratorsSchema,
		resolve: resolveAdministrators,
	},
	{
		field:   model.FieldAdministratorGroups,
		title:   "Administrator groups",
		schema:  administratorGroupsSchema,
		resolve: resolveAdministratorGroups,
	},
	{
		field:   model.FieldOIDC,
		title:   "OpenID Connect",
		schema:  oidcSchema,
		resolve: resolveOIDC,
	},
	{
		field:   model.FieldAccessControl,
		title:   "Access control list",
		schema:  accessControlSchema,
		resolve: resolveAccessControl,
		// The list includes the operator's egress ranges, which may have changed since the last update.
		alwaysResolve: true,
	},
}}

func administratorsSchema(*ResolvedPlan) *schema.Schema {
	return schema.List("The users who get cluster-admin. An update replaces the list. "+
		"Without it, the user who created the instance.", schema.Text("", 255).Matching(printable, printableHint), 100)
}

func resolveAdministrators(r *resolver, path fieldPath) {
	r.spec.Administrators = r.names(path)
	if creator := model.TrimName(r.context.UserID); !r.hasValue(path) && creator != "" {
		r.spec.Administrators = []string{creator}
	}
}

func administratorGroupsSchema(*ResolvedPlan) *schema.Schema {
	return schema.List("The groups whose members get cluster-admin, each with its issuer's groupsPrefix. "+
		"An update replaces the list.", schema.Text("", 255).Matching(printable, printableHint), 100)
}

// everyone are the groups that Kubernetes puts all callers in, or all pods.
var everyone = []string{"system:authenticated", "system:unauthenticated", "system:serviceaccounts"}

func resolveAdministratorGroups(r *resolver, path fieldPath) {
	r.spec.AdministratorGroups = r.names(path)
	for _, group := range r.spec.AdministratorGroups {
		if slices.Contains(everyone, group) {
			r.problems.Add(schema.Forbidden, path, "%s would make every caller or pod an administrator", schema.Quote(group))
		}
	}
}

// names returns a list of names that must match a token's exactly, without the white space around them.
func (r *resolver) names(path fieldPath) []string {
	names := model.TrimNames(value[[]string](r, path))
	if slices.Contains(names, "") {
		r.problems.Add(schema.Invalid, path, "has a name that is only white space")
	}
	return names
}

type accessControlValue struct {
	AllowedCIDRs []string `json:"allowedCIDRs"`
}

func accessControlSchema(p *ResolvedPlan) *schema.Schema {
	if len(p.egressRanges) == 0 {
		return nil
	}
	return schema.Object("Limits who can reach the cluster's API server. The operator's own ranges are always added.").
		With("allowedCIDRs", schema.List("The address ranges to let in; [] lets in all.", schema.Text("", 43),
			p.Limits.MaxAllowedCIDRs)).
		Require("allowedCIDRs")
}

func resolveAccessControl(r *resolver, path fieldPath) {
	allowed := value[accessControlValue](r, path).AllowedCIDRs
	for i, cidr := range allowed {
		r.parseCIDR(path.key("allowedCIDRs").index(i), cidr)
	}
	r.spec.AllowedCIDRs = nil
	if len(allowed) > 0 {
		all := slices.Concat(allowed, r.plan.egressRanges)
		slices.Sort(all)
		r.spec.AllowedCIDRs = slices.Compact(all)
	}
	count, limit := len(r.spec.AllowedCIDRs), r.plan.Limits.MaxAllowedCIDRs
	if count > limit && (r.before == nil || count > len(r.before.AllowedCIDRs)) {
		r.problems.Add(schema.Invalid, path.key("allowedCIDRs"),
			"comes to %d ranges with the operator's %d; the limit is %d", count, len(r.plan.egressRanges), limit)
	}
}
