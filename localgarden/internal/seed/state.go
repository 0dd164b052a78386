package seed

import (
	"context"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// SaveState copies the state of the extension resources to the ShootState. It never removes an entry, because
// on a second run the resources may be gone. Gardener's own function for this needs the CRDs of the machine
// controller, which are not installed.
func (p *Place) SaveState(ctx context.Context) error {
	objects, err := p.resources(ctx, p.namespace)
	if err != nil {
		return err
	}
	state := &gardener.ShootState{ObjectMeta: metav1.ObjectMeta{Namespace: p.shoot.Namespace, Name: p.shoot.Name}}
	_, err = controllerutil.CreateOrUpdate(ctx, p.Live, state, func() error {
		saved := helper.ExtensionResourceStateList(state.Spec.Extensions)
		for _, object := range objects {
			if data := object.GetExtensionStatus().GetState(); data != nil {
				saved.Upsert(&gardener.ExtensionResourceState{Kind: kindOf(object), Name: new(object.GetName()), State: data})
			}
		}
		state.Spec.Extensions = saved
		return nil
	})
	return err
}

// LoadState returns the ShootState, or an empty one if a nearly finished Restore has already deleted it.
func (p *Place) LoadState(ctx context.Context) (*gardener.ShootState, error) {
	state := &gardener.ShootState{}
	return state, client.IgnoreNotFound(p.Live.Get(ctx, client.ObjectKeyFromObject(p.shoot), state))
}

// DeleteState deletes a Shoot's ShootState, if it has one.
func (s Seeds) DeleteState(ctx context.Context, shoot client.ObjectKey) error {
	return shootstate.Delete(ctx, s.Live, &gardener.Shoot{ObjectMeta: metav1.ObjectMeta{Namespace: shoot.Namespace, Name: shoot.Name}})
}

func kindOf(object extensions.Object) string {
	if _, ok := object.(*extensions.ControlPlane); ok {
		return extensions.ControlPlaneResource
	}
	return extensions.ExtensionResource
}
