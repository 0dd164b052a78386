//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
)

func TestMaintenanceAndSchedules(t *testing.T) {
	dir := t.TempDir()
	garden := up(t, dir, "--shared-control-plane")
	admin := connect(t, filepath.Join(dir, "admin.kubeconfig"))

	// A schedule takes up to a minute to fire, so the other chapters run meanwhile.
	everyMinute := new("* * * * *")
	admin.createShoot(t, "drowsy", func(shoot *gardener.Shoot) {
		shoot.Spec.Hibernation = &gardener.Hibernation{Schedules: []gardener.HibernationSchedule{{Start: everyMinute}}}
	})
	admin.createShoot(t, "asleep", func(shoot *gardener.Shoot) {
		shoot.Spec.Hibernation = &gardener.Hibernation{
			Enabled: new(true), Schedules: []gardener.HibernationSchedule{{End: everyMinute, Location: new("Europe/Berlin")}},
		}
	})
	admin.createShoot(t, "open", outdated(true), windowIn(-time.Hour))
	admin.createShoot(t, "automatic", outdated(true), windowIn(6*time.Hour))
	admin.createShoot(t, "pinned", outdated(false), windowIn(6*time.Hour))

	chapter(t, "auto-update takes the latest patch and image", func(t *testing.T) {
		assert.Equal(t, "1.35.4 1877.8.0", versionsOf(admin.maintain(t, "automatic")))
	})
	chapter(t, "without auto-update the versions stay", func(t *testing.T) {
		assert.Equal(t, "1.35.3 1877.6.0", versionsOf(admin.maintain(t, "pinned")))
	})
	chapter(t, "an expired version is upgraded even without auto-update", func(t *testing.T) {
		admin.createShoot(t, "expired", outdated(false), windowIn(6*time.Hour), func(shoot *gardener.Shoot) {
			shoot.Spec.Kubernetes.Version = "1.33.11"
		})
		_, err := admin.garden.CloudProfiles().Patch(t.Context(), "aws", types.JSONPatchType, []byte(`[
			{"op": "test", "path": "/spec/kubernetes/versions/5/version", "value": "1.33.11"},
			{"op": "add", "path": "/spec/kubernetes/versions/5/expirationDate", "value": "2020-01-01T00:00:00Z"}
		]`), patchOptions)
		require.NoError(t, err)
		assert.Equal(t, "1.34.7 1877.6.0", versionsOf(admin.maintain(t, "expired")))
	})
	chapter(t, "schedules hibernate and wake", func(t *testing.T) {
		for name, hibernated := range map[string]bool{"drowsy": true, "asleep": false} {
			admin.awaitShoot(t, name, func(shoot *gardener.Shoot) bool { return shoot.Status.LastHibernationTriggerTime != nil })
			shoot := admin.await(t, name, succeeded)
			assert.Equal(t, hibernated, helper.HibernationIsEnabled(shoot), name)
			assert.Equal(t, hibernated, shoot.Status.IsHibernated, name)
		}
	})
	chapter(t, "an open window is ignored by default", func(t *testing.T) {
		shoot := admin.await(t, "open", succeeded)
		assert.Nil(t, shoot.Status.LastMaintenance)
		assert.Equal(t, "1.35.3 1877.6.0", versionsOf(shoot))
	})

	require.NoError(t, garden.end(syscall.SIGTERM))
	up(t, dir, "--shared-control-plane", "--maintenance-windows")
	chapter(t, "with --maintenance-windows an open window is used", func(t *testing.T) {
		admin.awaitShoot(t, "open", maintained)
		assert.Equal(t, "1.35.4 1877.8.0", versionsOf(admin.await(t, "open", succeeded)))
	})
}

// outdated picks a Kubernetes patch and an image that both have a successor.
func outdated(autoUpdate bool) func(*gardener.Shoot) {
	return func(shoot *gardener.Shoot) {
		shoot.Spec.Kubernetes.Version = "1.35.3"
		shoot.Spec.Provider.Workers[0].Machine.Image = &gardener.ShootMachineImage{Name: "gardenlinux", Version: new("1877.6.0")}
		shoot.Spec.Maintenance = &gardener.Maintenance{}
		if !autoUpdate {
			shoot.Spec.Maintenance.AutoUpdate = &gardener.MaintenanceAutoUpdate{MachineImageVersion: new(false)}
		}
	}
}

// windowIn gives a Shoot a maintenance window of three hours.
func windowIn(delay time.Duration) func(*gardener.Shoot) {
	return func(shoot *gardener.Shoot) {
		const layout = "150405-0700"
		begin := time.Now().UTC().Add(delay)
		shoot.Spec.Maintenance.TimeWindow = &gardener.MaintenanceTimeWindow{
			Begin: begin.Format(layout), End: begin.Add(3 * time.Hour).Format(layout),
		}
	}
}

func versionsOf(shoot *gardener.Shoot) string {
	return fmt.Sprint(shoot.Spec.Kubernetes.Version, " ", *shoot.Spec.Provider.Workers[0].Machine.Image.Version)
}

func maintained(shoot *gardener.Shoot) bool {
	return shoot.Status.LastMaintenance != nil && shoot.Status.LastMaintenance.State == succeeded
}

// maintain asks for a Shoot's first maintenance, and returns the Shoot once the result is reconciled.
func (u user) maintain(t *testing.T, name string) *gardener.Shoot {
	t.Helper()
	u.await(t, name, succeeded)
	u.patchShoot(t, name, operate(constants.ShootOperationMaintain))
	u.awaitShoot(t, name, maintained)
	return u.await(t, name, succeeded)
}

func (u user) awaitShoot(t *testing.T, name string, holds func(*gardener.Shoot) bool) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		shoot, err := u.shoots.Get(t.Context(), name, get)
		require.NoError(c, err)
		require.True(c, holds(shoot), "status %v", &shoot.Status)
	})
}
