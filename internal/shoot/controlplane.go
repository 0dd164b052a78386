package shoot

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
)

var controlPlaneRenderers = []renderer{
	{field: model.FieldKubernetesVersion, set: setKubernetesVersion},
	// Unless the customer has pinned a version, others are free to switch its updates off.
	{
		field: model.FieldKubernetesPin,
		set: func(shoot *gardener.Shoot, spec model.Spec) error {
			autoUpdate(shoot).KubernetesVersion = !spec.KubernetesPinned
			return nil
		},
		ignoreDrift: func(_ *gardener.Shoot, spec model.Spec) bool { return !spec.KubernetesPinned },
	},
	{
		field: model.FieldImagePin,
		set: func(shoot *gardener.Shoot, spec model.Spec) error {
			autoUpdate(shoot).MachineImageVersion = new(!spec.ImagePinned)
			return nil
		},
		ignoreDrift: func(_ *gardener.Shoot, spec model.Spec) bool { return !spec.ImagePinned },
	},
	{field: model.FieldHighAvailability, set: setHighAvailability},
	{field: model.FieldMaintenanceWindow, set: setMaintenanceWindow, ignoreDrift: gardenerChoosesWindow},
}

// setKubernetesVersion raises the version by at most one minor version, and never lowers it.
// It starts a minor upgrade only when the Shoot's last operation has succeeded, so calling it twice
// cannot skip a minor version.
func setKubernetesVersion(shoot *gardener.Shoot, spec model.Spec) error {
	if !KubernetesOlderThan(shoot, spec.KubernetesVersion) {
		return nil
	}
	minors := MinorsBehind(shoot.Spec.Kubernetes.Version, spec.KubernetesVersion)
	if minors > 0 && OperationStatus(shoot, shoot.Generation).Outcome != Succeeded {
		return nil
	}
	next := spec.KubernetesVersion
	if minors > 1 {
		next = nextHop(shoot.Spec.Kubernetes.Version, spec.UpgradePath)
	}
	shoot.Spec.Kubernetes.Version = next
	return nil
}

// nextHop returns the version of the next minor version. If the path has none, it returns the bare minor
// version, which Gardener completes only to a supported patch.
func nextHop(current string, path []string) string {
	live := semver.MustParse(current)
	minor := fmt.Sprintf("%d.%d", live.Major(), live.Minor()+1)
	if hop := find(path, func(version string) bool { return strings.HasPrefix(version, minor+".") }); hop != nil {
		return *hop
	}
	return minor
}

// autoUpdate returns a Shoot's switches for automatic updates, which Gardener defaults to on.
func autoUpdate(shoot *gardener.Shoot) *gardener.MaintenanceAutoUpdate {
	maintenance := ensure(&shoot.Spec.Maintenance)
	if maintenance.AutoUpdate == nil {
		maintenance.AutoUpdate = &gardener.MaintenanceAutoUpdate{KubernetesVersion: true}
	}
	return maintenance.AutoUpdate
}

func setHighAvailability(shoot *gardener.Shoot, spec model.Spec) error {
	if spec.HighAvailability == "" {
		live := shoot.Spec.ControlPlane
		if live != nil && live.HighAvailability != nil {
			return irreversible("highAvailability %s", live.HighAvailability.FailureTolerance.Type)
		}
		return nil
	}
	controlPlane := ensure(&shoot.Spec.ControlPlane)
	availability := ensure(&controlPlane.HighAvailability)
	availability.FailureTolerance.Type = gardener.FailureToleranceType(spec.HighAvailability)
	return nil
}

func setMaintenanceWindow(shoot *gardener.Shoot, spec model.Spec) error {
	window := spec.MaintenanceWindow
	if window != (model.Window{}) {
		ensure(&shoot.Spec.Maintenance).TimeWindow = &gardener.MaintenanceTimeWindow{Begin: window.Begin, End: window.End}
	} else if shoot.Spec.Maintenance != nil {
		shoot.Spec.Maintenance.TimeWindow = nil
	}
	return nil
}

// gardenerChoosesWindow is true if the spec has no window, because Gardener then fills in its own.
func gardenerChoosesWindow(_ *gardener.Shoot, spec model.Spec) bool {
	return spec.MaintenanceWindow == model.Window{}
}
