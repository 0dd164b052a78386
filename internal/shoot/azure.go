package shoot

import (
	"net/netip"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trellis-broker/trellis/internal/model"
)

type azure struct{}

type azureInfrastructure struct {
	metav1.TypeMeta
	Zoned    bool `json:"zoned"`
	Networks struct {
		VNet struct {
			CIDR string `json:"cidr"`
		} `json:"vnet"`
	} `json:"networks"`
}

type azureZone struct {
	Name       int          `json:"name"`
	CIDR       netip.Prefix `json:"cidr"`
	NATGateway struct {
		Enabled bool `json:"enabled"`
	} `json:"natGateway"`
}

func (z azureZone) zone() string           { return strconv.Itoa(z.Name) }
func (z azureZone) ranges() []netip.Prefix { return []netip.Prefix{z.CIDR} }

func (azure) maxZones() int { return 8 }

func (azure) nodeCapacity(addresses, zones int) int { return zones * (addresses/8 - reservedAddresses) }

func (azure) configs(spec model.Spec) (infrastructure, controlPlane *runtime.RawExtension) {
	config := azureInfrastructure{TypeMeta: infrastructureKind("azure"), Zoned: true}
	config.Networks.VNet.CIDR = spec.Networks.Nodes
	return raw(config), raw(controlPlaneKind("azure"))
}

// addZones gives each zone an eighth of the node range, and a NAT gateway.
func (azure) addZones(config *runtime.RawExtension, spec model.Spec) error {
	return addZoneEntries(config, spec, func(nodes netip.Prefix, index int, zone string) (azureZone, error) {
		number, err := strconv.Atoi(zone)
		if err != nil {
			return azureZone{}, errorf(InvalidSpec, "zones on Azure are numbers, and %q is not one", zone)
		}
		entry := azureZone{Name: number, CIDR: subnet(nodes, 3, index)}
		entry.NATGateway.Enabled = true
		return entry, nil
	})
}
