package shoot

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trellis-broker/trellis/internal/model"
)

// provider is what differs from one cloud to the next. Each declares the few config fields that
// Trellis writes, since the provider extensions' own types come with whole cloud SDKs.
type provider interface {
	// configs returns the infrastructure config, without zones, and the control plane config.
	configs(model.Spec) (infrastructure, controlPlane *runtime.RawExtension)
	// addZones adds the subnets of the spec's new zones. It fails rather than change an existing zone's.
	addZones(infrastructure *runtime.RawExtension, spec model.Spec) error
	// maxZones is how many zones the node range has room for.
	maxZones() int
}

var providers = map[string]provider{"aws": aws{}, "azure": azure{}, "gcp": gcp{}, "openstack": openstack{}}

// Providers names the clouds that Trellis can render a Shoot for.
func Providers() []string { return slices.Sorted(maps.Keys(providers)) }

// MaxZones returns how many zones a cluster can have on a cloud.
func MaxZones(name string) int {
	if cloud, known := providers[name]; known {
		return cloud.maxZones()
	}
	return 0
}

func providerFor(name string) (provider, error) {
	if cloud, known := providers[name]; known {
		return cloud, nil
	}
	return nil, errorf(InvalidSpec, "this release of Trellis does not know the provider %q", name)
}

func infrastructureKind(provider string) metav1.TypeMeta {
	apiVersion := provider + ".provider.extensions.gardener.cloud/v1alpha1"
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: "InfrastructureConfig"}
}

func controlPlaneKind(provider string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: infrastructureKind(provider).APIVersion, Kind: "ControlPlaneConfig"}
}

// raw encodes one of this package's own config types, which cannot fail.
func raw[T any](config T) *runtime.RawExtension {
	encoded, err := json.Marshal(config)
	if err != nil {
		panic(err)
	}
	return &runtime.RawExtension{Raw: encoded}
}
