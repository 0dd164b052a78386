package steps

import (
	"context"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// noteVersion keeps up with Gardener's maintenance, so that runtimes can be found by the Kubernetes
// version that they run. It is upkeep's alone, and asks only the watch.
type noteVersion struct{ Deps }

func (noteVersion) Name() string { return "Note_Version" }

func (s noteVersion) Run(_ context.Context, task *engine.Task) engine.Result {
	task.Instance.Status.Details.KubernetesVersion = s.seen(task.Instance)
	return engine.Done()
}

func (s noteVersion) seen(instance *model.Instance) string {
	if watched, _ := s.Garden.Watched(instance.RuntimeID, instance.ShootName); watched != nil {
		return watched.Spec.Kubernetes.Version
	}
	return instance.Status.Details.KubernetesVersion
}
