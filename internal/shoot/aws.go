package shoot

import (
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trellis-broker/trellis/internal/model"
)

type aws struct{}

type awsInfrastructure struct {
	metav1.TypeMeta
	Networks struct {
		VPC struct {
			CIDR string `json:"cidr"`
		} `json:"vpc"`
	} `json:"networks"`
}

type awsZone struct {
	Name     string       `json:"name"`
	Workers  netip.Prefix `json:"workers"`
	Public   netip.Prefix `json:"public"`
	Internal netip.Prefix `json:"internal"`
}

func (z awsZone) zone() string           { return z.Name }
func (z awsZone) ranges() []netip.Prefix { return []netip.Prefix{z.Workers, z.Public, z.Internal} }

func (aws) maxZones() int { return 4 }

func (aws) nodeCapacity(addresses, zones int) int { return zones * (addresses/8 - reservedAddresses) }

func (aws) configs(spec model.Spec) (infrastructure, controlPlane *runtime.RawExtension) {
	config := awsInfrastructure{TypeMeta: infrastructureKind("aws")}
	config.Networks.VPC.CIDR = spec.Networks.Nodes
	return raw(config), raw(controlPlaneKind("aws"))
}

// addZones gives each zone a quarter of the node range: half of that for the workers, and a
// quarter each for public and internal load balancers.
func (aws) addZones(config *runtime.RawExtension, spec model.Spec) error {
	return addZoneEntries(config, spec, func(nodes netip.Prefix, index int, zone string) (awsZone, error) {
		quarter := subnet(nodes, 2, index)
		return awsZone{
			Name:     zone,
			Workers:  subnet(quarter, 1, 0),
			Public:   subnet(quarter, 2, 2),
			Internal: subnet(quarter, 2, 3),
		}, nil
	})
}
