package fleet

import (
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// shoot returns what the watch cache knows of a runtime's Shoot. It never calls the garden.
func (s *Service) shoot(instance *model.Instance) adminapi.Shoot {
	watched, err := s.garden.Watched(instance.RuntimeID, instance.ShootName)
	view := adminapi.Shoot{Name: instance.ShootName, Exists: watched != nil}
	if err != nil {
		view.Stale = model.Shorten(err.Error(), model.MaxDetail)
		view.KubernetesVersion = instance.Status.Details.KubernetesVersion
	}
	if watched == nil {
		return view
	}
	view.KubernetesVersion = watched.Spec.Kubernetes.Version
	view.Hibernated = watched.Status.IsHibernated
	view.Seed = ptr.Deref(watched.Status.SeedName, "")
	view.Problem = shoot.HealthProblem(watched)
	if last := watched.Status.LastOperation; last != nil {
		view.Status = string(last.Type) + " " + string(last.State)
		view.Description = model.Shorten(last.Description, model.MaxDetail)
		view.Progress = last.Progress
	}
	for _, c := range watched.Status.Conditions {
		view.Conditions = append(view.Conditions, adminapi.ShootCondition{
			Type:    string(c.Type),
			Status:  string(c.Status),
			Message: model.Shorten(c.Message, model.MaxDetail),
			Since:   c.LastTransitionTime.Time,
		})
	}
	for _, worker := range watched.Spec.Provider.Workers {
		pool := adminapi.ShootPool{
			Name: worker.Name, MachineType: worker.Machine.Type, Min: worker.Minimum, Max: worker.Maximum,
		}
		if image := worker.Machine.Image; image != nil {
			pool.Image, pool.ImageVersion = image.Name, ptr.Deref(image.Version, "")
		}
		view.Pools = append(view.Pools, pool)
	}
	for _, extension := range watched.Spec.Extensions {
		view.Extensions = append(view.Extensions, adminapi.ShootExtension{
			Type: extension.Type, Enabled: !ptr.Deref(extension.Disabled, false),
		})
	}
	return view
}
