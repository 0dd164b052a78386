package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/schema"
)

// profileOptions is the part of a cloud profile that a plan allows. When a file is checked without a
// garden, profile is nil and the lists are the plan's own.
type profileOptions struct {
	profile      *gardener.CloudProfileSpec
	regions      []string
	machineTypes []string
	// standsIn is true if there is no profile, and a Shoot is rendered all the same.
	standsIn bool
	// kubernetes and images hold the versions that may be chosen now, the newest first.
	kubernetes, images []version
}

type version struct {
	*semver.Version
	// discouraged marks a deprecated or preview version, which is chosen only if no other fits.
	discouraged bool
}

func (v version) minor() string { return fmt.Sprintf("%d.%d", v.Major(), v.Minor()) }

func optionsOf(plan *Plan, profile *gardener.CloudProfileSpec) profileOptions {
	o := profileOptions{profile: profile, regions: plan.Regions, machineTypes: plan.MachineTypes}
	if profile == nil {
		return o
	}
	var regions, machineTypes []string
	for _, region := range profile.Regions {
		if len(region.Zones) > 0 {
			regions = append(regions, region.Name)
		}
	}
	for _, machine := range profile.MachineTypes {
		if machine.Usable == nil || *machine.Usable {
			machineTypes = append(machineTypes, machine.Name)
		}
	}
	o.regions = restrict(regions, plan.Regions)
	o.machineTypes = restrict(machineTypes, plan.MachineTypes)
	o.kubernetes = versionsOf(profile.Kubernetes.Versions, plan.KubernetesVersions)
	for _, image := range profile.MachineImages {
		if image.Name == plan.MachineImage {
			o.images = versionsOf(helper.ToExpirableVersions(image.Versions), nil)
		}
	}
	return o
}

// restrict returns the allowed names that exist, in the plan's order. If none are listed, all are allowed.
func restrict(existing, allowed []string) []string {
	if len(allowed) == 0 {
		return existing
	}
	return slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return !slices.Contains(existing, name) })
}

// versionsOf returns the allowed versions that have not expired. A preview version must be allowed explicitly.
func versionsOf(listed []gardener.ExpirableVersion, allowed []string) (versions []version) {
	for _, entry := range listed {
		parsed, err := semver.NewVersion(entry.Version)
		if err != nil || !helper.VersionIsActive(entry) {
			continue
		}
		v := version{parsed, helper.VersionIsDeprecated(entry) || helper.VersionIsPreview(entry)}
		explicit := slices.Contains(allowed, entry.Version) || slices.Contains(allowed, v.minor())
		implicit := len(allowed) == 0 && !helper.VersionIsPreview(entry)
		if explicit || implicit {
			versions = append(versions, v)
		}
	}
	slices.SortFunc(versions, func(a, b version) int { return b.Compare(a.Version) })
	return versions
}

// versionNames lists each minor version, followed by its patches.
func versionNames(versions []version) (names []string) {
	for _, v := range versions {
		if !slices.Contains(names, v.minor()) && v.minor() != v.Original() {
			names = append(names, v.minor())
		}
		names = append(names, v.Original())
	}
	return names
}

// newest returns the newest version that matches wanted, or "" if none does. An empty wanted matches all.
func newest(versions []version, wanted string) (found string) {
	for _, v := range versions {
		if wanted == "" || wanted == v.Original() || strings.HasPrefix(v.Original(), wanted+".") {
			if !v.discouraged {
				return v.Original()
			}
			found = cmp.Or(found, v.Original())
		}
	}
	return found
}

// ResolveVersions resolves a rollout's target versions, such as 1.35, to the exact ones that this plan offers.
// An empty version stays empty.
func (p *ResolvedPlan) ResolveVersions(kubernetes, image string) (toKubernetes, toImage string, err error) {
	toKubernetes, err = p.exactVersion("Kubernetes", kubernetes, p.kubernetes)
	if err != nil {
		return "", "", err
	}
	toImage, err = p.exactVersion("image", image, p.images)
	if err != nil {
		return "", "", err
	}
	return toKubernetes, toImage, nil
}

func (p *ResolvedPlan) exactVersion(kind, wanted string, offered []version) (string, error) {
	if wanted == "" {
		return "", nil
	}
	exact := newest(offered, wanted)
	if exact == "" {
		cause := schema.NotOffered(wanted, "in plan "+p.Name, versionNames(offered))
		return "", fmt.Errorf("the %s version %s", kind, cause)
	}
	return exact, nil
}

// zones returns a region's zones that have the given machine type, or all of them for "".
func (o profileOptions) zones(region, machineType string) (names []string) {
	for _, zone := range o.zonesOf(region) {
		if !slices.Contains(zone.UnavailableMachineTypes, machineType) {
			names = append(names, zone.Name)
		}
	}
	return names
}

// availableIn returns those of the machine types that all the given zones of a region have. If no zones are
// given, one zone of the region is enough.
func (o profileOptions) availableIn(region string, zones, machineTypes []string) []string {
	// lacking counts, for each machine type, the zones that do not have it.
	lacking := make(map[string]int, len(machineTypes))
	for _, machineType := range machineTypes {
		lacking[machineType] = 0
	}
	counted := 0
	for _, zone := range o.zonesOf(region) {
		if len(zones) > 0 && !slices.Contains(zones, zone.Name) {
			continue
		}
		counted++
		for _, machineType := range zone.UnavailableMachineTypes {
			if _, asked := lacking[machineType]; asked {
				lacking[machineType]++
			}
		}
	}
	needed := max(len(zones), 1)
	return slices.DeleteFunc(slices.Clone(machineTypes), func(machineType string) bool {
		return counted-lacking[machineType] < needed
	})
}

func (o profileOptions) zonesOf(region string) []gardener.AvailabilityZone {
	for _, r := range o.profile.Regions {
		if r.Name == region {
			return r.Zones
		}
	}
	return nil
}

func (o profileOptions) machine(name string) *gardener.MachineType {
	if o.profile == nil {
		return nil
	}
	return helper.FindMachineTypeByName(o.profile.MachineTypes, name)
}

func (o profileOptions) architecture(machineType string) string {
	if machine := o.machine(machineType); machine != nil {
		return machine.GetArchitecture(o.profile.MachineCapabilities)
	}
	return ""
}

func (o profileOptions) machineDisplayNames() map[string]string {
	names := map[string]string{}
	for _, name := range o.machineTypes {
		if machine := o.machine(name); machine != nil {
			names[name] = fmt.Sprintf("%s (%s vCPU, %s)", name, &machine.CPU, &machine.Memory)
		}
	}
	return names
}
