package shoot

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trellis-broker/trellis/internal/model"
)

type openstack struct{ sharedNetwork }

type openstackInfrastructure struct {
	metav1.TypeMeta
	FloatingPoolName string        `json:"floatingPoolName"`
	Networks         workerNetwork `json:"networks"`
}

type openstackControlPlane struct {
	metav1.TypeMeta
	LoadBalancerProvider string `json:"loadBalancerProvider"`
}

func (openstack) configs(spec model.Spec) (infrastructure, controlPlane *runtime.RawExtension) {
	infrastructure = raw(openstackInfrastructure{
		TypeMeta:         infrastructureKind("openstack"),
		FloatingPoolName: spec.OpenStack.FloatingPool,
		Networks:         workerNetwork{spec.Networks.Nodes},
	})
	controlPlane = raw(openstackControlPlane{controlPlaneKind("openstack"), spec.OpenStack.LoadBalancerProvider})
	return infrastructure, controlPlane
}
