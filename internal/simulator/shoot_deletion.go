package simulator

import (
	"errors"
	"fmt"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trellis-broker/trellis/internal/simulator/kubeapi"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

func confirmed(shoot *gardener.Shoot) bool {
	return shoot != nil && isTrue(shoot.Annotations[constants.ConfirmationDeletion])
}

// noteConfirmer records who has confirmed a Shoot's deletion. Old is nil for a new Shoot.
func noteConfirmer(shoot, old *gardener.Shoot, user string) {
	switch {
	case !confirmed(shoot):
		delete(shoot.Annotations, constants.DeletionConfirmedBy)
	case confirmed(old):
		shoot.Annotations[constants.DeletionConfirmedBy] = old.Annotations[constants.DeletionConfirmedBy]
	default:
		shoot.Annotations[constants.DeletionConfirmedBy] = user
	}
}

func (r references) admitShootDeletion(object kubeapi.Object, user string) error {
	shoot := object.(*gardener.Shoot)
	switch {
	case !confirmed(shoot):
		return forbidden(shoot, fmt.Errorf("must have a %q annotation to delete", constants.ConfirmationDeletion))
	case shoot.Annotations[constants.DeletionConfirmedBy] == user && r.needsDualApproval(shoot):
		return forbidden(shoot, errors.New("one user may not both confirm the deletion and send it"))
	case migrating(shoot):
		op := shoot.Status.LastOperation
		return forbidden(shoot, fmt.Errorf("cannot mark shoot for deletion during %s operation that is in state %s",
			op.Type, op.State))
	}
	return nil
}

func (r references) needsDualApproval(shoot *gardener.Shoot) bool {
	project, err := r.projects.Get(kubeapi.Key{Name: landscape.Project})
	if err != nil {
		return false
	}
	for _, rule := range project.(*gardener.Project).Spec.DualApprovalForDeletion {
		if rule.Resource == "shoots" {
			selector, err := metav1.LabelSelectorAsSelector(&rule.Selector)
			return err == nil && selector.Matches(labels.Set(shoot.Labels))
		}
	}
	return false
}
