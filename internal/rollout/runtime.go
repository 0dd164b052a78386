package rollout

import (
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
)

// runtime is what the decisions need to know of one instance and its Shoot.
type runtime struct {
	phase     model.Phase
	inService bool
	// busy is true while an operation is running.
	busy bool
	// hasError is true if the latest operation ended with an error.
	hasError bool
	spec     model.Spec
	// shoot is nil if the watch has none.
	shoot *gardener.Shoot
	// gardenDown is true if the garden cannot be reached, so that shoot may be out of date.
	gardenDown bool
}

// runtimeOf joins an instance with its Shoot from the watch cache.
func (s *Service) runtimeOf(instance *model.Instance) runtime {
	watched, outage := s.garden.Watched(instance.RuntimeID, instance.ShootName)
	return runtime{
		phase:      instance.Status.Phase,
		inService:  instance.InService(),
		busy:       instance.Busy(),
		hasError:   instance.Trouble() != "",
		spec:       instance.Spec,
		shoot:      watched,
		gardenDown: outage != nil,
	}
}

// obstacle returns why no upgrade at all can be applied to the runtime, if there is such a cause.
func (r runtime) obstacle() (why cause, found bool) {
	const gone = "its Shoot is gone or going"
	switch {
	case !r.inService:
		return cause{model.ReasonNotInService, "it is " + string(r.phase)}, true
	case r.shoot == nil:
		return cause{model.ReasonShootNotFound, gone}, true
	case r.shoot.DeletionTimestamp != nil:
		return cause{model.ReasonShootDeleting, gone}, true
	}
	return cause{}, false
}
