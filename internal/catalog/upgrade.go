package catalog

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// Upgrade returns a spec with a rollout's versions, and the fields that it sets. It never lowers a version.
func (p *ResolvedPlan) Upgrade(before model.Spec, upgrade model.Upgrade) (model.Spec, []model.Field) {
	r := &resolver{plan: p, before: &before, spec: before}
	var mask []model.Field
	if upgrade.ToKubernetes != "" {
		r.spec.KubernetesVersion = shoot.MaxVersion(before.KubernetesVersion, upgrade.ToKubernetes)
		mask = append(mask, model.FieldKubernetesVersion)
	}
	if upgrade.ToImage != "" {
		r.spec.Image.Version = shoot.MaxVersion(before.Image.Version, upgrade.ToImage)
		mask = append(mask, model.FieldImageVersion)
	}
	// The garden has the last word on a problem, and the canary shows it.
	r.planUpgradePath()
	r.fitImages()
	return r.spec, mask
}

// planUpgradePath picks a patch for each minor version that an upgrade passes through. It may be one that is
// deprecated, or that the plan does not offer.
func (r *resolver) planUpgradePath() {
	from, err := semver.NewVersion(r.before.KubernetesVersion)
	if err != nil || r.spec.KubernetesVersion == r.before.KubernetesVersion {
		return
	}
	r.spec.UpgradePath = nil
	hop := *from
	for range shoot.MinorsBehind(r.before.KubernetesVersion, r.spec.KubernetesVersion) - 1 {
		hop = hop.IncMinor()
		minor := version{Version: &hop}.minor()
		// An expired minor version is no problem if Gardener has moved the cluster past it already.
		if patch := newest(versionsOf(r.plan.profile.Kubernetes.Versions, []string{minor}), minor); patch != "" {
			r.spec.UpgradePath = append(r.spec.UpgradePath, patch)
		}
	}
}

// fitImages gives each pool whose machine or image changes a version of the image that has its architecture.
func (r *resolver) fitImages() {
	if r.plan.profile == nil || len(r.problems) > 0 {
		return
	}
	r.fitImage(nil, &r.spec.MainPool)
	r.spec.Pools = slices.Clone(r.spec.Pools)
	for i := range r.spec.Pools {
		r.fitImage(pathOf(model.FieldPools).index(i), &r.spec.Pools[i])
	}
}

func (r *resolver) fitImage(path fieldPath, pool *model.Pool) {
	old, exists := r.poolBefore(pool.Name)
	if exists && old.Architecture == pool.Architecture && r.before.Image == r.spec.Image {
		return
	}
	found, image := helper.DetermineMachineImageForName(&gardener.CloudProfile{Spec: *r.plan.profile}, r.spec.Image.Name)
	if !found || pool.Architecture == "" {
		return
	}
	fitting := slices.DeleteFunc(slices.Clone(image.Versions), func(v gardener.MachineImageVersion) bool {
		architectures := helper.GetArchitecturesFromImageVersion(v, r.plan.profile.MachineCapabilities)
		return len(architectures) > 0 && !slices.Contains(architectures, pool.Architecture)
	})
	pool.ImageVersion = ""
	if len(fitting) == len(image.Versions) {
		return
	}
	offered := versionsOf(helper.ToExpirableVersions(fitting), nil)
	pool.ImageVersion = cmp.Or(newest(offered, r.spec.Image.Version), newest(offered, ""))
	if pool.ImageVersion == "" {
		r.problems.Add(schema.NotSupported, path.key("machineType"),
			"%s is %s, and no version of the image %s is", schema.Quote(pool.MachineType), pool.Architecture, image.Name)
	}
}
