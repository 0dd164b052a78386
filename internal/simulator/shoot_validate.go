package simulator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

const (
	maxProjectAndShootName = 21
	maxWorkerName          = 15
)

var specPath = field.NewPath("spec")

// validateShoot repeats those of Gardener's checks that a broker can fail. Importing Gardener's own validation
// package would link k8s.io/apiserver into the program.
func validateShoot(shoot, old *gardener.Shoot, profile *gardener.CloudProfile) field.ErrorList {
	var errs field.ErrorList
	if old == nil {
		errs = validateName(shoot.Name)
	} else {
		errs = validateUpdate(shoot, old)
	}
	version := shoot.Spec.Kubernetes.Version
	if old == nil || version != old.Spec.Kubernetes.Version {
		errs = append(errs, oneOf(versionPath, version, liveVersions(profile.Spec.Kubernetes.Versions))...)
	}
	errs = append(errs, oneOf(specPath.Child("provider", "type"), shoot.Spec.Provider.Type, []string{profile.Spec.Type})...)

	var regions, zones []string
	for _, region := range profile.Spec.Regions {
		regions = append(regions, region.Name)
		if region.Name == shoot.Spec.Region {
			zones = names(region.Zones, func(z gardener.AvailabilityZone) string { return z.Name })
		}
	}
	errs = append(errs, oneOf(specPath.Child("region"), shoot.Spec.Region, regions)...)

	seen := map[string]bool{}
	for i, worker := range shoot.Spec.Provider.Workers {
		path := workersPath.Index(i)
		if seen[worker.Name] {
			errs = append(errs, field.Duplicate(path.Child("name"), worker.Name))
		}
		seen[worker.Name] = true
		errs = append(errs, validateWorker(worker, path)...)
		errs = append(errs, validateAgainstProfile(worker, workerNamed(old, worker.Name), profile, zones, path)...)
	}
	return errs
}

func validateName(name string) field.ErrorList {
	switch {
	case len(landscape.Project+name) > maxProjectAndShootName:
		return field.ErrorList{field.Invalid(field.NewPath("name"), name, fmt.Sprintf(
			"the length of the shoot name and the project name must not exceed %d characters (project: %s; shoot: %s)",
			maxProjectAndShootName, landscape.Project, name))}
	case strings.Contains(name, "--"):
		return field.ErrorList{field.Invalid(field.NewPath("metadata", "name"), name,
			"name may not contain two consecutive hyphens")}
	}
	return nil
}

func validateUpdate(shoot, old *gardener.Shoot) field.ErrorList {
	errs := apivalidation.ValidateImmutableField(shoot.Spec.Region, old.Spec.Region, specPath.Child("region"))
	errs = append(errs, validateNetworksKept(shoot.Spec.Networking, old.Spec.Networking)...)
	errs = append(errs, validateHibernation(shoot, old)...)
	if shoot.DeletionTimestamp != nil && specChanged(shoot, old) {
		errs = append(errs, field.Forbidden(specPath, "cannot update shoot spec when deletion timestamp is set"))
	}
	tolerance := helper.GetFailureToleranceType(old)
	if tolerance != nil && old.Spec.SeedName != nil {
		errs = append(errs, apivalidation.ValidateImmutableField(helper.GetFailureToleranceType(shoot), tolerance,
			specPath.Child("controlPlane", "highAvailability", "failureTolerance", "type"))...)
	}

	from, fromErr := semver.NewVersion(old.Spec.Kubernetes.Version)
	to, toErr := semver.NewVersion(shoot.Spec.Kubernetes.Version)
	switch {
	case fromErr != nil || toErr != nil: // validateShoot reports that the profile does not offer it
	case to.LessThan(from):
		errs = append(errs, field.Forbidden(versionPath, "kubernetes version downgrade is not supported"))
	case to.Minor() > from.Minor()+1:
		errs = append(errs, field.Forbidden(versionPath, "kubernetes version upgrade cannot skip a minor version"))
	}
	return errs
}

func validateNetworksKept(networks, old *gardener.Networking) field.ErrorList {
	kept := func(name string, value, was *string) field.ErrorList {
		if was == nil {
			return nil
		}
		return apivalidation.ValidateImmutableField(value, was, specPath.Child("networking", name))
	}
	return slices.Concat(
		kept("type", networks.Type, old.Type),
		kept("pods", networks.Pods, old.Pods),
		kept("services", networks.Services, old.Services),
	)
}

func validateWorker(worker gardener.Worker, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, problem := range validation.IsDNS1123Label(worker.Name) {
		errs = append(errs, field.Invalid(path.Child("name"), worker.Name, problem))
	}
	if len(worker.Name) > maxWorkerName {
		errs = append(errs, field.TooLong(path.Child("name"), worker.Name, maxWorkerName))
	}
	errs = append(errs, apivalidation.ValidateNonnegativeField(int64(worker.Minimum), path.Child("minimum"))...)
	if worker.Maximum < worker.Minimum {
		errs = append(errs, field.Forbidden(path.Child("maximum"), "maximum value must not be less than minimum value"))
	}
	return errs
}

// validateAgainstProfile checks a pool against the profile. A pool may keep a machine that is no longer offered.
func validateAgainstProfile(
	worker gardener.Worker, old *gardener.Worker, profile *gardener.CloudProfile, zones []string, path *field.Path,
) field.ErrorList {
	var errs field.ErrorList
	if old == nil || old.Machine.Type != worker.Machine.Type {
		errs = append(errs, oneOf(path.Child("machine", "type"), worker.Machine.Type,
			names(profile.Spec.MachineTypes, func(m gardener.MachineType) string { return m.Name }))...)
	}
	image := worker.Machine.Image
	if old == nil || old.Machine.Image.Name != image.Name || *old.Machine.Image.Version != *image.Version {
		errs = append(errs, oneOf(path.Child("machine", "image"), *image.Version,
			liveVersions(imageVersions(profile, image.Name)))...)
	}
	if worker.Volume != nil && worker.Volume.Type != nil {
		errs = append(errs, oneOf(path.Child("volume", "type"), *worker.Volume.Type,
			names(profile.Spec.VolumeTypes, func(v gardener.VolumeType) string { return v.Name }))...)
	}
	for i, zone := range worker.Zones {
		errs = append(errs, oneOf(path.Child("zones").Index(i), zone, zones)...)
	}
	return errs
}

func oneOf(path *field.Path, value string, offered []string) field.ErrorList {
	if slices.Contains(offered, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, offered)}
}

func liveVersions(versions []gardener.ExpirableVersion) []string {
	live := slices.DeleteFunc(slices.Clone(versions), helper.VersionIsExpired)
	return names(live, func(v gardener.ExpirableVersion) string { return v.Version })
}

func names[T any](items []T, name func(T) string) []string {
	result := make([]string, len(items))
	for i, item := range items {
		result[i] = name(item)
	}
	return result
}
