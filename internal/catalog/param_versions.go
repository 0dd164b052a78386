package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// Only a parameter or the plan's maintenance_info raises a version. A plan's default never does.
var versionParameters = parameterGroup{parameters: []parameter{
	{
		field: model.FieldKubernetesVersion,
		title: "Kubernetes version",
		schema: func(p *ResolvedPlan) *schema.Schema {
			return planChoice("The Kubernetes version; a minor version stands for its newest patch. "+
				"A full version switches Gardener's automatic updates off. "+
				"Without it, the newest supported. It can be raised, never lowered.", versionNames(p.kubernetes))
		},
		resolve: func(r *resolver, path fieldPath) {
			if r.plan.profile == nil {
				r.checkVersionAgainstPlan(path)
			}
			r.resolveVersion(path, r.plan.kubernetes, &r.spec.KubernetesVersion)
			r.spec.KubernetesPinned = r.pins(path)
		},
		defaultValue: func(p *Plan) json.RawMessage {
			if p.MaintenanceInfo.KubernetesVersion == "" {
				return nil
			}
			return encode(p.MaintenanceInfo.KubernetesVersion)
		},
		ignoresPlanChange: true,
	},
	{
		field: model.FieldImageVersion,
		title: "Machine image version",
		schema: func(p *ResolvedPlan) *schema.Schema {
			return planChoice("The version of the nodes' operating system. Without it, Gardener's choice. "+
				"A full version switches Gardener's automatic updates off. Nodes that are further on stay so.", versionNames(p.images))
		},
		resolve: func(r *resolver, path fieldPath) {
			if r.hasValue(path) {
				r.resolveVersion(path, r.plan.images, &r.spec.Image.Version)
			}
			r.spec.ImagePinned = r.pins(path)
		},
		ignoresPlanChange: true,
	},
}}

// pins reports whether the customer has asked for a full version.
func (r *resolver) pins(path fieldPath) bool {
	return r.isGiven(path) && strings.Count(value[string](r, path), ".") >= 2
}

// checkVersionAgainstPlan validates a default Kubernetes version as far as is possible without a cloud profile.
func (r *resolver) checkVersionAgainstPlan(path fieldPath) {
	if !r.hasValue(path) {
		return
	}
	wanted := value[string](r, path)
	allowed := r.plan.KubernetesVersions
	matches := func(version string) bool {
		return strings.HasPrefix(wanted+".", version+".") || strings.HasPrefix(version, wanted+".")
	}
	switch {
	case !versionNumber.MatchString(wanted):
		r.problems.Add(schema.Invalid, path, notAVersion, schema.Quote(wanted))
	case len(allowed) > 0 && !slices.ContainsFunc(allowed, matches):
		r.problems.AddNotOffered(path, wanted, "", allowed)
	}
}

// resolveVersion raises *current to the wanted version and never lowers it. It is a problem if the
// customer's update asks for a lower one, other than the minor version that the cluster already runs.
func (r *resolver) resolveVersion(path fieldPath, offered []version, current *string) {
	wanted := value[string](r, path)
	if r.plan.profile == nil {
		*current = wanted
		return
	}
	chosen := newest(offered, wanted)
	switch {
	case chosen == "":
		r.problems.AddNotOffered(path, wanted, "", versionNames(offered))
	case *current == "" || !semver.MustParse(chosen).LessThan(semver.MustParse(*current)):
		*current = chosen
	case r.before != nil && r.isGiven(path) && !strings.HasPrefix(*current, wanted+"."):
		r.problems.Add(schema.CannotChange, path, "is %s already, and cannot be lowered to %s", *current, wanted)
	}
}

// applyMaintenanceInfo raises the versions that the plan's maintenance_info names, and adds them to mask.
func (r *resolver) applyMaintenanceInfo(mask fieldSet) {
	raise := func(field model.Field, wanted string, offered []version, current *string) {
		if wanted == "" {
			return
		}
		mask[field] = true
		chosen := newest(offered, wanted)
		switch {
		case chosen == "":
			r.problems.Add(schema.CannotChange, pathOf(field), "is to be %s by the plan's maintenance_info, "+
				"and the garden does not offer that", wanted)
		case *current == "" || semver.MustParse(chosen).GreaterThan(semver.MustParse(*current)):
			*current = chosen
		}
	}
	info := r.plan.MaintenanceInfo
	raise(model.FieldKubernetesVersion, info.KubernetesVersion, r.plan.kubernetes, &r.spec.KubernetesVersion)
	raise(model.FieldImageVersion, info.MachineImageVersion, r.plan.images, &r.spec.Image.Version)
}
