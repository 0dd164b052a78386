package shoot

import (
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/utils/timewindow"
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/model"
)

// Later returns the later of two versions, of which the first may be empty.
func Later(version, other string) string {
	if newer(other, version) {
		return other
	}
	return version
}

// ImageVersion returns the oldest version that one of the spec's pools runs of the spec's image, or "".
func ImageVersion(shoot *gardener.Shoot, spec model.Spec) (oldest string) {
	eachPool(shoot, spec, func(w *gardener.Worker, _ model.Pool) {
		if image := w.Machine.Image; image != nil && image.Name == spec.Image.Name {
			if version := ptr.Deref(image.Version, ""); oldest == "" || newer(oldest, version) {
				oldest = version
			}
		}
	})
	return oldest
}

// Has reports whether a Shoot's spec is at an upgrade's versions, or beyond.
func Has(shoot *gardener.Shoot, spec model.Spec, upgrade model.Upgrade) bool {
	image := ImageVersion(shoot, spec)
	return !Behind(shoot, upgrade.ToKubernetes) && (image == "" || !newer(upgrade.ToImage, image))
}

// UntilWindow returns how long it is until a Shoot's maintenance window opens: zero while it is
// open, and for a Shoot that has none.
func UntilWindow(shoot *gardener.Shoot, now time.Time) time.Duration {
	const day = 24 * time.Hour
	maintenance := shoot.Spec.Maintenance
	if maintenance == nil || maintenance.TimeWindow == nil {
		return 0
	}
	window, err := timewindow.ParseMaintenanceTimeWindow(maintenance.TimeWindow.Begin, maintenance.TimeWindow.End)
	if err != nil || window.Contains(now) {
		return 0
	}
	return (window.AdjustedBegin(now.UTC()).Sub(now)%day + day) % day
}
