package catalog

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// reservedRanges cannot hold a cluster's addresses: this network, loopback, link-local, and
// multicast together with the range in which Gardener runs its VPN.
var reservedRanges = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("127.0.0.0/8"),
	netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("224.0.0.0/3"),
}

type networkingValue struct {
	Nodes    string `json:"nodes"`
	Pods     string `json:"pods"`
	Services string `json:"services"`
}

func networkingSchema(*ResolvedPlan) *schema.Schema {
	return schema.Object("The cluster's IPv4 ranges, which must not overlap.").
		With("nodes", schema.Text("From /16 to /23. Without it, the plan's, or 10.250.0.0/16.", 18)).
		With("pods", schema.Text("From /8 to /20. Without it, the plan's, or 10.96.0.0/13.", 18)).
		With("services", schema.Text("From /12 to /24. Without it, the plan's, or 10.104.0.0/13.", 18))
}

func resolveNetworking(d *draft, path at) {
	given, plan := value[networkingValue](d, path), decode[networkingValue](d, path, d.Defaults[path[0]])
	networks := model.Networks{
		Type:     cmp.Or(d.spec.Networks.Type, d.NetworkType),
		Nodes:    cmp.Or(given.Nodes, plan.Nodes, "10.250.0.0/16"),
		Pods:     cmp.Or(given.Pods, plan.Pods, "10.96.0.0/13"),
		Services: cmp.Or(given.Services, plan.Services, "10.104.0.0/13"),
	}
	if d.before != nil {
		if now := d.before.Networks; networks != now {
			d.obstacles.Add(path, "cannot be changed; it is nodes %s, pods %s, services %s", now.Nodes, now.Pods, now.Services)
		}
		return
	}
	d.spec.Networks = networks
	ranges := []struct {
		name, cidr        string
		widest, narrowest int
		prefix            netip.Prefix
	}{
		{name: "nodes", cidr: networks.Nodes, widest: 16, narrowest: 23},
		{name: "pods", cidr: networks.Pods, widest: 8, narrowest: 20},
		{name: "services", cidr: networks.Services, widest: 12, narrowest: 24},
	}
	for i := range ranges {
		r, here := &ranges[i], path.key(ranges[i].name)
		if r.prefix = d.prefix(here, r.cidr); !r.prefix.IsValid() {
			continue
		}
		if !r.prefix.Addr().Is4() || r.prefix.Bits() < r.widest || r.prefix.Bits() > r.narrowest {
			d.problems.Add(here, "%s must be an IPv4 range from /%d to /%d", r.cidr, r.widest, r.narrowest)
		}
		if j := slices.IndexFunc(reservedRanges, r.prefix.Overlaps); j >= 0 {
			d.problems.Add(here, "%s overlaps the reserved range %s; choose a private one", r.cidr, reservedRanges[j])
		}
		for _, other := range ranges[:i] {
			if r.prefix.Overlaps(other.prefix) {
				d.problems.Add(here, "%s overlaps %s, %s; change one of them", r.cidr, other.name, other.cidr)
			}
		}
	}
}

// checkPodRangeHoldsNodes refuses nodes that could never run a pod: each takes a /24 of the pod range.
func checkPodRangeHoldsNodes(d *draft) {
	pods, err := netip.ParsePrefix(d.spec.Networks.Pods)
	if err != nil {
		return
	}
	nodes := int64(d.spec.MainPool.Min)
	for _, pool := range d.spec.Pools {
		nodes += int64(pool.Min)
	}
	if room := int64(1) << max(0, 24-pods.Bits()); nodes > room {
		d.problems.Add(field(model.FieldMinNodes), "comes to %d nodes over all pools, but the pod range %s has room for %d", nodes, pods, room)
	}
}

// prefix parses an address range, or notes the problem and returns an invalid one.
func (d *draft) prefix(path at, cidr string) netip.Prefix {
	prefix, err := netip.ParsePrefix(cidr)
	switch address, addressErr := netip.ParseAddr(cidr); {
	case err != nil && addressErr == nil && address.Zone() == "":
		d.problems.Add(path, "%s is an address, not a range; did you mean \"%s/%d\"?", schema.Quote(cidr), address, address.BitLen())
	case err != nil:
		d.problems.Add(path, "%s must be an address range such as 10.250.0.0/16", schema.Quote(cidr))
	case prefix != prefix.Masked():
		d.problems.Add(path, "%s does not begin its range; did you mean \"%s\"?", schema.Quote(cidr), prefix.Masked())
	default:
		return prefix
	}
	return netip.Prefix{}
}

type accessControlValue struct {
	AllowedCIDRs []string `json:"allowedCIDRs"`
}

func accessControlSchema(o *ResolvedPlan) *schema.Schema {
	if len(o.egressRanges) == 0 {
		return nil
	}
	return schema.Object("Limits who can reach the cluster's API server. The operator's own ranges are always added.").
		With("allowedCIDRs", schema.List("The address ranges to let in; [] lets in all.", schema.Text("", 43), 100)).
		Needs("allowedCIDRs")
}

func resolveAccessControl(d *draft, path at) {
	allowed := value[accessControlValue](d, path).AllowedCIDRs
	for i, cidr := range allowed {
		d.prefix(path.key("allowedCIDRs").index(i), cidr)
	}
	d.spec.AllowedCIDRs = nil
	if len(allowed) > 0 {
		d.spec.AllowedCIDRs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(allowed, d.egressRanges))))
	}
}
