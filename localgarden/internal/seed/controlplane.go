package seed

import (
	"context"
	"encoding/json"
	"errors"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/component/extensions/controlplane"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trellis-broker/trellis/localgarden/internal/actuator"
)

// infrastructureStatus stands in for the status of an Infrastructure resource. There is no cloud, so it
// repeats the networks of the Shoot's spec.
type infrastructureStatus struct {
	metav1.TypeMeta
	Networking *gardener.Networking `json:"networking,omitempty"`
}

func (p *Place) controlPlane() controlplane.Interface {
	// The component would log every poll.
	return controlplane.New(logr.Discard(), p.Client, &controlplane.Values{
		Namespace:      p.namespace,
		Name:           p.shoot.Name,
		Type:           p.shoot.Spec.Provider.Type,
		ProviderConfig: p.shoot.Spec.Provider.ControlPlaneConfig,
		Region:         p.shoot.Spec.Region,
	}, waitInterval, controlplane.DefaultSevereThreshold, controlplane.DefaultTimeout)
}

// DeployControlPlane reconciles the control plane, or restores it if there is a state, and returns
// its provider status once it is ready.
func (p *Place) DeployControlPlane(ctx context.Context, state *gardener.ShootState) (status actuator.ControlPlaneStatus, err error) {
	infrastructure, err := json.Marshal(infrastructureStatus{
		TypeMeta:   metav1.TypeMeta{APIVersion: actuator.APIVersion, Kind: "InfrastructureStatus"},
		Networking: p.shoot.Spec.Networking,
	})
	if err != nil {
		return status, err
	}
	plane := p.controlPlane()
	plane.SetInfrastructureProviderStatus(&runtime.RawExtension{Raw: infrastructure})
	if state != nil {
		err = plane.Restore(ctx, state)
	} else {
		err = plane.Deploy(ctx)
	}
	if err != nil {
		return status, err
	}
	if err := p.await(ctx, extensions.ControlPlaneResource, plane.Wait); err != nil {
		return status, err
	}
	if plane.ProviderStatus() == nil {
		return status, errors.New("the ControlPlane is ready, but has no provider status")
	}
	err = json.Unmarshal(plane.ProviderStatus().Raw, &status)
	return status, err
}

// MigrateControlPlane waits until the actuator has migrated the control plane.
func (p *Place) MigrateControlPlane(ctx context.Context) error {
	plane := p.controlPlane()
	if err := plane.Migrate(ctx); err != nil {
		return flatten(err)
	}
	return p.await(ctx, extensions.ControlPlaneResource, plane.WaitMigrate)
}

// DestroyControlPlane waits until the control plane is gone.
func (p *Place) DestroyControlPlane(ctx context.Context) error {
	plane := p.controlPlane()
	if err := plane.Destroy(ctx); err != nil {
		return err
	}
	return p.await(ctx, extensions.ControlPlaneResource, plane.WaitCleanup)
}
