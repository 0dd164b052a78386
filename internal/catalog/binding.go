package catalog

import (
	"encoding/json"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

const clusterAdmin = "cluster-admin"

func (p *ResolvedPlan) bindSchema() *schema.Schema {
	role := schema.Choice("The Kubernetes role that the binding's token has. "+
		"Without a namespace, admin and edit can reach cluster-admin.", clusterAdmin, "admin", "edit", "view")
	role.Title = "Role"
	role.Default = encode(clusterAdmin)

	namespace := schema.Text("Confines the role to this namespace, which is created if need be. "+
		"Without it, the whole cluster.", 63).Matching(dnsLabel, dnsLabelHint)
	namespace.Title = "Namespace"

	expiration := schema.Between("How long the binding lasts.", p.Bindings.MinSeconds, p.Bindings.MaxSeconds)
	expiration.Title = "Lifetime in seconds"
	expiration.Default = encode(p.Bindings.DefaultSeconds)

	return form("Every parameter is optional.").
		With("role", role).
		With("namespace", namespace).
		With("expiration_seconds", expiration)
}

// Grant returns the access that a binding's parameters ask for, or a *ParameterError.
func (p *ResolvedPlan) Grant(parameters json.RawMessage) (model.Grant, error) {
	values, err := parseRequested(parameters)
	if err != nil {
		return model.Grant{}, err
	}
	given := encode(values.withoutNulls())
	if err := errorFor(p.BindSchema.Check(given)); err != nil {
		return model.Grant{}, err
	}
	grant := model.Grant{Role: clusterAdmin, Seconds: p.Bindings.DefaultSeconds}
	if err := schema.Decode(given, &grant); err != nil {
		return model.Grant{}, err
	}
	if grant.Namespace == "kube-system" {
		return model.Grant{}, errorFor(schema.Problems{{
			Code:    schema.Forbidden,
			Path:    []string{"namespace"},
			Message: "kube-system holds every binding's account, so no role can be confined to it; choose another",
		}})
	}
	return grant, nil
}
