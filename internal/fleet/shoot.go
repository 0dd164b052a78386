package fleet

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// Shoot is what the watch knows of a runtime's Shoot.
type Shoot struct {
	Name   string `json:"name"`
	Exists bool   `json:"exists"`
	// Stale says why the other fields may be out of date.
	Stale             string `json:"stale,omitempty"`
	Seed              string `json:"seed,omitempty"`
	KubernetesVersion string `json:"kubernetes_version,omitempty"`
	Hibernated        bool   `json:"hibernated"`
	// Status is Gardener's last operation and its state, such as "Create Succeeded".
	Status      string `json:"status,omitempty"`
	Description string `json:"description,omitempty"`
	// Progress is the percentage of that operation.
	Progress int32 `json:"progress"`
	// Problem is Gardener's error or a failing health check, and empty if nothing is known to be wrong.
	Problem    string      `json:"problem,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
	Pools      []Pool      `json:"pools,omitempty"`
	Extensions []Extension `json:"extensions,omitempty"`
}

// Condition is one of Gardener's health checks. Only one that is not True has a message.
type Condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Message string    `json:"message,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

// Pool is a worker pool as the Shoot has it.
type Pool struct {
	Name         string `json:"name"`
	MachineType  string `json:"machine_type"`
	Image        string `json:"image,omitempty"`
	ImageVersion string `json:"image_version,omitempty"`
	Min          int32  `json:"min"`
	Max          int32  `json:"max"`
}

// Extension is an extension as the Shoot has it.
type Extension struct {
	Type    string `json:"type"`
	Enabled bool   `json:"enabled"`
}

func (s *Service) shoot(instance *model.Instance) Shoot {
	watched, err := s.garden.Watched(instance.RuntimeID, instance.ShootName)
	view := Shoot{Name: instance.ShootName, Exists: watched != nil}
	if err != nil {
		view.Stale, view.KubernetesVersion = err.Error(), instance.Status.Details.KubernetesVersion
	}
	if watched == nil {
		return view
	}
	view.KubernetesVersion, view.Hibernated = watched.Spec.Kubernetes.Version, watched.Status.IsHibernated
	view.Seed, view.Problem = ptr.Deref(watched.Status.SeedName, ""), shoot.HealthProblem(watched)
	if last := watched.Status.LastOperation; last != nil {
		view.Status, view.Description, view.Progress = string(last.Type)+" "+string(last.State), last.Description, last.Progress
	}
	for _, c := range watched.Status.Conditions {
		view.Conditions = append(view.Conditions, Condition{string(c.Type), string(c.Status), c.Message, c.LastTransitionTime.Time})
	}
	for _, worker := range watched.Spec.Provider.Workers {
		pool := Pool{Name: worker.Name, MachineType: worker.Machine.Type, Min: worker.Minimum, Max: worker.Maximum}
		if image := worker.Machine.Image; image != nil {
			pool.Image, pool.ImageVersion = image.Name, ptr.Deref(image.Version, "")
		}
		view.Pools = append(view.Pools, pool)
	}
	for _, extension := range watched.Spec.Extensions {
		view.Extensions = append(view.Extensions, Extension{extension.Type, !ptr.Deref(extension.Disabled, false)})
	}
	return view
}
