package shoot

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

func setPurpose(shoot *gardener.Shoot, spec model.Spec) error {
	shoot.Spec.Purpose = new(gardener.ShootPurpose(spec.Purpose))
	return nil
}

// setName keeps the customer's name in an annotation. The Shoot's own name is random, so that
// customers cannot collide and a rename is no more than this.
func setName(shoot *gardener.Shoot, spec model.Spec) error {
	annotate(shoot, label.Name, spec.Name)
	return nil
}

func annotate(shoot *gardener.Shoot, key, value string) {
	if value == "" {
		delete(shoot.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(&shoot.ObjectMeta, key, value)
	}
}

// setKubernetesVersion never goes back from where Gardener's maintenance has taken a Shoot. It goes
// at most to the next minor version, which Gardener completes to its newest patch, and only from a
// Shoot that has arrived at the one it has: so running it twice cannot skip one.
func setKubernetesVersion(shoot *gardener.Shoot, spec model.Spec) error {
	version := &shoot.Spec.Kubernetes.Version
	switch minors := MinorsBehind(*version, spec.KubernetesVersion); {
	case !Behind(shoot, spec.KubernetesVersion):
	case minors > 0 && OperationStatus(shoot, shoot.Generation).Outcome != Succeeded:
	case minors > 1:
		live := semver.MustParse(*version)
		*version = fmt.Sprintf("%d.%d", live.Major(), live.Minor()+1)
	default:
		*version = spec.KubernetesVersion
	}
	return nil
}

func setHighAvailability(shoot *gardener.Shoot, spec model.Spec) error {
	if spec.HighAvailability != "" {
		availability := ensure(&ensure(&shoot.Spec.ControlPlane).HighAvailability)
		availability.FailureTolerance.Type = gardener.FailureToleranceType(spec.HighAvailability)
	} else if live := shoot.Spec.ControlPlane; live != nil && live.HighAvailability != nil {
		return irreversible("highAvailability %s", live.HighAvailability.FailureTolerance.Type)
	}
	return nil
}

// irreversible is the answer to a request that would need Gardener to take back what it cannot.
func irreversible(format string, args ...any) error {
	return fmt.Errorf("the cluster has %s, from an update that failed or a change by hand, and that cannot be taken back; "+
		"ask for it, or for the plan that brought it, again", fmt.Sprintf(format, args...))
}

// setMaintenanceWindow leaves Gardener to choose a window if the spec has none.
func setMaintenanceWindow(shoot *gardener.Shoot, spec model.Spec) error {
	if window := spec.MaintenanceWindow; window != (model.Window{}) {
		ensure(&shoot.Spec.Maintenance).TimeWindow = &gardener.MaintenanceTimeWindow{Begin: window.Begin, End: window.End}
	} else if shoot.Spec.Maintenance != nil {
		shoot.Spec.Maintenance.TimeWindow = nil
	}
	return nil
}
