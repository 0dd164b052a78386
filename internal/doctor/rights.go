package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	authorization "k8s.io/api/authorization/v1"
	rbac "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/charts"
)

// The charts' own roles say what the broker needs, so the two cannot disagree.
const gardenChart, brokerChart = "trellis-garden", "trellis"

// optionalFeatures names what the broker does without, by role or by resource, and what is lost with it.
var optionalFeatures = map[string]string{
	"trellis-migration":   "migrations",
	"credentialsbindings": "account pools",
	"kymas":               "plans with Kyma",
}

type accessCheck func(context.Context, authorization.ResourceAttributes) (bool, error)

// right is one verb on one resource, and the role that grants it.
type right struct {
	authorization.ResourceAttributes
	role string
}

func (c Checker) rights(ctx context.Context, name, chart, namespace string, may accessCheck) Check {
	if c.Simulated {
		return passed(name, "the simulated garden allows everything")
	}
	needed, err := rightsOf(chart, namespace)
	var lacking, roles, lost []string
	status := Warning
	for _, right := range needed {
		var allowed bool
		if allowed, err = may(ctx, right.ResourceAttributes); err != nil {
			break
		}
		if allowed {
			continue
		}
		lacking, roles = append(lacking, right.Verb+" "+path.Join(right.Resource, right.Subresource)), append(roles, right.role)
		if feature := cmp.Or(optionalFeatures[right.role], optionalFeatures[right.Resource]); feature != "" {
			lost = append(lost, feature)
		} else {
			status = Failed
		}
	}
	switch {
	case err != nil:
		return failed(name, errors.New("the cluster would not say what is allowed: "+err.Error()), "check that it is up, and repeat this")
	case len(lacking) == 0:
		return passed(name, "all %d are granted", len(needed))
	}
	detail := "the broker may not " + strings.Join(lacking, ", ")
	if status == Warning {
		detail += ", which only " + strings.Join(slices.Compact(lost), " and ") + " need"
	}
	return Check{name, status, detail, fmt.Sprintf("grant it %s, from the chart %s", strings.Join(slices.Compact(roles), " and "), chart)}
}

func rightsOf(chart, namespace string) (rights []right, err error) {
	files, err := fs.Glob(charts.Rights, chart+"/rights/*.yaml")
	for _, file := range files {
		var role rbac.Role
		text, err := charts.Rights.ReadFile(file)
		if err := cmp.Or(err, yaml.Unmarshal(text, &role)); err != nil {
			return nil, err
		}
		if role.Kind == "Role" {
			role.Namespace = cmp.Or(role.Namespace, namespace)
		}
		for _, rule := range role.Rules {
			rights = append(rights, expandRule(role, rule)...)
		}
	}
	return rights, err
}

// expandRule returns each verb of a rule on each of its resources.
func expandRule(role rbac.Role, rule rbac.PolicyRule) (rights []right) {
	for _, resource := range rule.Resources {
		one := authorization.ResourceAttributes{Namespace: role.Namespace, Group: rule.APIGroups[0]}
		one.Resource, one.Subresource, _ = strings.Cut(resource, "/")
		if len(rule.ResourceNames) > 0 {
			one.Name = rule.ResourceNames[0]
		} else if resource == "namespaces" {
			one.Name = role.Namespace
		}
		for _, one.Verb = range rule.Verbs {
			rights = append(rights, right{one, role.Name})
		}
	}
	return rights
}
