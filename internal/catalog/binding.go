package catalog

import (
	"cmp"
	"encoding/json"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

const clusterAdmin = "cluster-admin"

func (o *ResolvedPlan) bindSchema() *schema.Schema {
	role := schema.Choice("The Kubernetes role that the binding's token has. Without a namespace, admin and edit can reach cluster-admin.", clusterAdmin, "admin", "edit", "view")
	namespace := schema.Text("Confines the role to this namespace, which is created if need be. Without it, the whole cluster.", 63).
		Like(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`, "lower-case letters and digits, with dashes between them")
	expiry := schema.Between("How long the binding lasts.", o.Bindings.MinSeconds, o.Bindings.MaxSeconds)
	role.Title, namespace.Title, expiry.Title = "Role", "Namespace", "Lifetime in seconds"
	role.Default, expiry.Default = encode(clusterAdmin), encode(o.Bindings.DefaultSeconds)
	return form("Every parameter is optional.").With("role", role).With("namespace", namespace).With("expiration_seconds", expiry)
}

// Grant turns a binding's parameters into the access that they ask for, or into a *ParameterError.
func (o *ResolvedPlan) Grant(parameters json.RawMessage) (model.Grant, error) {
	values, err := valuesOf(parameters)
	if err != nil {
		return model.Grant{}, err
	}
	given := encode(values.set())
	if problems := o.BindSchema.Check(given); len(problems) > 0 {
		return model.Grant{}, reject(problems)
	}
	var grant model.Grant
	err = schema.Decode(given, &grant)
	if grant.Namespace == "kube-system" {
		return grant, reject(schema.Problems{{Path: []string{"namespace"}, Message: "kube-system holds every binding's account, so no role can be confined to it; choose another"}})
	}
	grant.Role, grant.Seconds = cmp.Or(grant.Role, clusterAdmin), cmp.Or(grant.Seconds, o.Bindings.DefaultSeconds)
	return grant, err
}
