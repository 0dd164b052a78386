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

// stock is what a cloud profile has and a plan allows. Without a profile, as when a file is
// checked, it is the plan's word alone.
type stock struct {
	profile      *gardener.CloudProfileSpec
	regions      []string
	machineTypes []string
	// kubernetes and images hold the versions that may be chosen now, the newest first.
	kubernetes, images []version
}

type version struct {
	*semver.Version
	// avoided marks a deprecated or preview version, which is chosen only if no other fits.
	avoided bool
}

func (v version) minor() string { return fmt.Sprintf("%d.%d", v.Major(), v.Minor()) }

func stockOf(plan *Plan, profile *gardener.CloudProfileSpec) stock {
	s := stock{profile: profile, regions: plan.Regions, machineTypes: plan.MachineTypes}
	if profile == nil {
		return s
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
	s.regions, s.machineTypes = narrow(regions, plan.Regions), narrow(machineTypes, plan.MachineTypes)
	s.kubernetes = versionsOf(profile.Kubernetes.Versions, plan.KubernetesVersions)
	for _, image := range profile.MachineImages {
		if image.Name == plan.MachineImage {
			s.images = versionsOf(helper.ToExpirableVersions(image.Versions), nil)
		}
	}
	return s
}

// narrow returns those of the allowed that exist, in the plan's order, or all if the plan names none.
func narrow(existing, allowed []string) []string {
	if len(allowed) == 0 {
		return existing
	}
	return slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return !slices.Contains(existing, name) })
}

// versionsOf leaves out what has expired, and previews unless the plan names them.
func versionsOf(listed []gardener.ExpirableVersion, allowed []string) (versions []version) {
	for _, entry := range listed {
		parsed, err := semver.NewVersion(entry.Version)
		if err != nil || !helper.VersionIsActive(entry) {
			continue
		}
		v := version{parsed, helper.VersionIsDeprecated(entry) || helper.VersionIsPreview(entry)}
		if slices.Contains(allowed, entry.Version) || slices.Contains(allowed, v.minor()) || len(allowed) == 0 && !helper.VersionIsPreview(entry) {
			versions = append(versions, v)
		}
	}
	slices.SortFunc(versions, func(a, b version) int { return b.Compare(a.Version) })
	return versions
}

// choices lists each minor version, followed by its patches.
func choices(versions []version) (names []string) {
	for _, v := range versions {
		if !slices.Contains(names, v.minor()) && v.minor() != v.Original() {
			names = append(names, v.minor())
		}
		names = append(names, v.Original())
	}
	return names
}

// newest completes a version, or chooses one if wanted is empty. It returns "" if nothing fits.
func newest(versions []version, wanted string) (found string) {
	for _, v := range versions {
		if wanted == "" || wanted == v.Original() || strings.HasPrefix(v.Original(), wanted+".") {
			if !v.avoided {
				return v.Original()
			}
			found = cmp.Or(found, v.Original())
		}
	}
	return found
}

// Versions returns what a rollout's versions stand for in this plan. One that is not wanted stays empty.
func (o *ResolvedPlan) Versions(kubernetes, image string) (toKubernetes, toImage string, err error) {
	for _, v := range []struct {
		what, wanted string
		offered      []version
		into         *string
	}{{"Kubernetes", kubernetes, o.kubernetes, &toKubernetes}, {"image", image, o.images, &toImage}} {
		if v.wanted == "" {
			continue
		}
		if *v.into = newest(v.offered, v.wanted); *v.into == "" {
			return "", "", fmt.Errorf("the %s version %s", v.what, schema.NotOffered(v.wanted, "in plan "+o.Name, choices(v.offered)))
		}
	}
	return toKubernetes, toImage, nil
}

// zones returns a region's zones that have the given machine type, or all of them for "".
func (s stock) zones(region, machineType string) (names []string) {
	for _, r := range s.profile.Regions {
		for _, zone := range r.Zones {
			if r.Name == region && !slices.Contains(zone.UnavailableMachineTypes, machineType) {
				names = append(names, zone.Name)
			}
		}
	}
	return names
}

func (s stock) machine(name string) *gardener.MachineType {
	if s.profile == nil {
		return nil
	}
	return helper.FindMachineTypeByName(s.profile.MachineTypes, name)
}

func (s stock) architecture(machineType string) string {
	if machine := s.machine(machineType); machine != nil {
		return machine.GetArchitecture(s.profile.MachineCapabilities)
	}
	return ""
}

func (s stock) machineNames() map[string]string {
	names := map[string]string{}
	for _, name := range s.machineTypes {
		if machine := s.machine(name); machine != nil {
			names[name] = fmt.Sprintf("%s (%s vCPU, %s)", name, &machine.CPU, &machine.Memory)
		}
	}
	return names
}
