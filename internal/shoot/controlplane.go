package shoot

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
)

var controlPlaneRenderers = []renderer{
	{field: model.FieldKubernetesVersion, set: setKubernetesVersion},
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
		// Gardener completes a minor version to its newest patch.
		live := semver.MustParse(shoot.Spec.Kubernetes.Version)
		next = fmt.Sprintf("%d.%d", live.Major(), live.Minor()+1)
	}
	shoot.Spec.Kubernetes.Version = next
	return nil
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
