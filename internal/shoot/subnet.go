package shoot

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/overlay"
)

// narrowestNodes is the longest prefix that still splits into the sixteen blocks that AWS needs.
const narrowestNodes = 28

// reservedAddresses is the most addresses that a cloud keeps for itself in each subnet.
const reservedAddresses = 5

// subnet returns block number index of the 2^bits equal blocks in an IPv4 range.
func subnet(whole netip.Prefix, bits, index int) netip.Prefix {
	length := whole.Bits() + bits
	address := whole.Masked().Addr().As4()
	offset := uint32(index) << (32 - length) //nolint:gosec // an index is below 2^bits
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+offset)
	return netip.PrefixFrom(netip.AddrFrom4(address), length)
}

// zoneEntry is an element of networks.zones, on a cloud whose zones have networks of their own.
type zoneEntry interface {
	zone() string
	ranges() []netip.Prefix
}

type zoneList[T any] struct {
	Networks struct {
		Zones []T `json:"zones"`
	} `json:"networks"`
}

// addZoneEntries appends an entry for each of the spec's zones that has none. Existing entries
// are kept as they are, with any fields that someone has added to them.
func addZoneEntries[Z zoneEntry](
	config *runtime.RawExtension, spec model.Spec, entry func(nodes netip.Prefix, index int, zone string) (Z, error),
) error {
	nodes, err := netip.ParsePrefix(spec.Networks.Nodes)
	if err != nil || !nodes.Addr().Is4() || nodes.Bits() > narrowestNodes || config == nil {
		return errorf(InvalidSpec, "the Shoot needs an IPv4 node range of /28 or wider, and an infrastructure config")
	}
	var live zoneList[Z]
	if err := json.Unmarshal(config.Raw, &live); err != nil {
		return fmt.Errorf("reading the Shoot's infrastructure config: %w", err)
	}
	var added []Z
	for _, zone := range spec.Zones {
		// A zone's ranges follow from its index in the Shoot. After a failed update, that may differ from the spec's.
		index := slices.IndexFunc(live.Networks.Zones, func(z Z) bool { return z.zone() == zone })
		if index < 0 {
			index = len(live.Networks.Zones) + len(added)
		}
		wanted, err := entry(nodes, index, zone)
		if err != nil {
			return err
		}
		if !nodes.Contains(wanted.ranges()[0].Addr()) {
			return errorf(NoRoomForZone, "there is no room for zone %s in %s", zone, nodes)
		}
		present, err := hasEntry(live.Networks.Zones, wanted)
		if err != nil {
			return err
		}
		if !present {
			added = append(added, wanted)
		}
	}
	if len(added) > 0 {
		config.Raw = raw(appendZones(decodeConfig(config), added)).Raw
	}
	return nil
}

func appendZones[Z zoneEntry](config overlay.Object, added []Z) any {
	zones, _ := pathOf("networks.zones").Get(config).([]any)
	for _, entry := range added {
		zones = append(zones, entry)
	}
	return overlay.Merge(config, pathOf("networks.zones").Nest(zones))
}

// hasEntry reports whether wanted is among the live entries, and fails if it conflicts with one.
func hasEntry[Z zoneEntry](live []Z, wanted Z) (bool, error) {
	for _, other := range live {
		if other.zone() == wanted.zone() {
			if !slices.Equal(other.ranges(), wanted.ranges()) {
				return false, errorf(Irreversible, "zone %s has the networks %v, which cannot be changed to %v",
					other.zone(), other.ranges(), wanted.ranges())
			}
			return true, nil
		}
		for _, taken := range other.ranges() {
			if slices.ContainsFunc(wanted.ranges(), taken.Overlaps) {
				return false, errorf(NoRoomForZone, "there is no range for zone %s: zone %s has taken %s",
					wanted.zone(), other.zone(), taken)
			}
		}
	}
	return false, nil
}

// sharedNetwork is for clouds on which all zones use the one worker network.
type sharedNetwork struct{}

type workerNetwork struct {
	Workers string `json:"workers"`
}

func (sharedNetwork) maxZones() int { return 8 }

func (sharedNetwork) nodeCapacity(addresses, _ int) int { return addresses - reservedAddresses }

func (sharedNetwork) addZones(config *runtime.RawExtension, spec model.Spec) error {
	var live struct {
		Networks workerNetwork `json:"networks"`
	}
	if config != nil {
		if err := json.Unmarshal(config.Raw, &live); err != nil {
			return fmt.Errorf("reading the Shoot's infrastructure config: %w", err)
		}
	}
	if live.Networks.Workers != spec.Networks.Nodes {
		return errorf(Irreversible, "the zones have the network %q, which cannot be changed to %s",
			live.Networks.Workers, spec.Networks.Nodes)
	}
	return nil
}
