package simulator

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	versionPath = field.NewPath("spec", "kubernetes", "version")
	workersPath = field.NewPath("spec", "provider", "workers")
)

// complete fills in Gardener's own defaults, and the versions that the CloudProfile decides.
func complete(shoot, old *gardener.Shoot, profile *gardener.CloudProfile) field.ErrorList {
	gardener.SetObjectDefaults_Shoot(shoot)
	if shoot.Spec.CloudProfile.Kind == "" {
		shoot.Spec.CloudProfile.Kind = "CloudProfile"
	}

	var errs field.ErrorList
	if version, ok := completeVersion(shoot.Spec.Kubernetes.Version, profile.Spec.Kubernetes.Versions); ok {
		shoot.Spec.Kubernetes.Version = version
	} else {
		errs = append(errs, field.Invalid(versionPath, shoot.Spec.Kubernetes.Version, "couldn't find a suitable version"))
	}
	for i := range shoot.Spec.Provider.Workers {
		worker := &shoot.Spec.Provider.Workers[i]
		if !completeMachine(&worker.Machine, workerNamed(old, worker.Name), profile) {
			errs = append(errs, field.Invalid(workersPath.Index(i), worker.Machine.Image.Name, "image is not supported"))
		}
	}
	return errs
}

// completeMachine defaults a pool's image: an existing pool keeps its own, and a new pool gets the newest. It
// returns false if the profile has no such image.
func completeMachine(machine *gardener.Machine, old *gardener.Worker, profile *gardener.CloudProfile) bool {
	if machine.Architecture == nil {
		machine.Architecture = new("amd64")
	}
	if machine.Image == nil {
		machine.Image = &gardener.ShootMachineImage{}
	}
	image := machine.Image
	if old != nil && (image.Name == "" || image.Name == old.Machine.Image.Name) && stringValue(image.Version) == "" {
		image.Name, image.Version = old.Machine.Image.Name, old.Machine.Image.Version
		return true
	}
	if image.Name == "" && len(profile.Spec.MachineImages) > 0 {
		image.Name = profile.Spec.MachineImages[0].Name
	}
	version, ok := completeVersion(stringValue(image.Version), imageVersions(profile, image.Name))
	if ok {
		image.Version = &version
	}
	return ok
}

// completeVersion turns "", "1" or "1.35" into the newest matching version that is neither a preview nor
// expired. It returns a full version unchanged, for validation to check.
func completeVersion(partial string, offered []gardener.ExpirableVersion) (string, bool) {
	if strings.Count(partial, ".") >= 2 {
		return partial, true
	}
	var newest *semver.Version
	for _, offer := range offered {
		matches := partial == "" || strings.HasPrefix(offer.Version, partial+".")
		if !matches || helper.VersionIsPreview(offer) || helper.VersionIsExpired(offer) {
			continue
		}
		version, err := semver.NewVersion(offer.Version)
		if err == nil && (newest == nil || version.GreaterThan(newest)) {
			newest = version
		}
	}
	if newest == nil {
		return "", false
	}
	return newest.Original(), true
}

func imageVersions(profile *gardener.CloudProfile, name string) []gardener.ExpirableVersion {
	var versions []gardener.ExpirableVersion
	for _, image := range profile.Spec.MachineImages {
		if image.Name == name {
			for _, version := range image.Versions {
				versions = append(versions, version.ExpirableVersion)
			}
		}
	}
	return versions
}

func workerNamed(shoot *gardener.Shoot, name string) *gardener.Worker {
	if shoot == nil {
		return nil
	}
	workers := shoot.Spec.Provider.Workers
	if i := slices.IndexFunc(workers, func(w gardener.Worker) bool { return w.Name == name }); i >= 0 {
		return &workers[i]
	}
	return nil
}
