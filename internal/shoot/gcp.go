package shoot

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trellis-broker/trellis/internal/model"
)

type gcp struct{ sharedNetwork }

type gcpInfrastructure struct {
	metav1.TypeMeta
	Networks workerNetwork `json:"networks"`
}

type gcpControlPlane struct {
	metav1.TypeMeta
	Zone string `json:"zone"`
}

func (gcp) configs(spec model.Spec) (infrastructure, controlPlane *runtime.RawExtension) {
	return raw(gcpInfrastructure{infrastructureKind("gcp"), workerNetwork{spec.Networks.Nodes}}),
		raw(gcpControlPlane{controlPlaneKind("gcp"), spec.Zones[0]})
}
