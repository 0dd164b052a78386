package catalog

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// printable keeps control characters out of text that others will see in terminals and logs.
const printable, printableShape = `^[^\x00-\x1f\x7f]*$`, "free of control characters"

func nameSchema(*ResolvedPlan) *schema.Schema {
	return schema.Text("The cluster's name, for people; it need not be unique. Without it, the instance's name in the platform.", 255).
		Like(printable, printableShape)
}

func resolveName(d *draft, path at) {
	d.spec.Name = cmp.Or(value[string](d, path), d.context.InstanceName)
}

func regionSchema(o *ResolvedPlan) *schema.Schema {
	return schema.Choice("The cloud region that the nodes run in.", o.regions...)
}

func resolveRegion(d *draft, path at) {
	region := value[string](d, path)
	switch {
	case d.before != nil && region != d.before.Region:
		d.obstacles.Add(path, "is %s, and a cluster cannot move; create a new instance", d.before.Region)
	case d.before == nil && d.profile != nil && !slices.Contains(d.regions, region):
		d.problems.Add(path, "%s", schema.NotOffered(region, "", d.regions))
	default:
		d.spec.Region = region
	}
}

func zonesSchema(o *ResolvedPlan) *schema.Schema {
	zones := schema.List("The region's zones that the nodes are spread over. Without it, the broker chooses. Zones can be added, never removed.",
		schema.Text("", 63), shoot.MaxZones(o.Provider))
	zones.MinItems = 1
	return zones
}

func resolveZones(d *draft, path at) {
	if d.profile == nil || !d.sound(model.FieldRegion) {
		return
	}
	wanted := value[[]string](d, path)
	// A plan's default zones lie in its default region, and say nothing about any other.
	region := field(model.FieldRegion)
	elsewhere := d.given[path[0]] == nil && d.spec.Region != decode[string](d, region, d.Defaults[region[0]])
	if len(wanted) == 0 || elsewhere {
		d.chooseZones()
		return
	}
	existing := d.zones(d.spec.Region, "")
	for _, zone := range d.spec.Zones {
		if !slices.Contains(wanted, zone) {
			d.obstacles.Add(path, "lacks %s; zones can be added, never removed", zone)
		}
	}
	for i, zone := range wanted {
		switch {
		case slices.Contains(d.spec.Zones, zone):
		case !slices.Contains(existing, zone):
			d.problems.Add(path.index(i), "%s", schema.NotOffered(zone, "in "+d.spec.Region, existing))
		default:
			d.spec.Zones = append(d.spec.Zones, zone)
		}
	}
}

// chooseZones brings a cluster up to the plan's number of zones, as far as the region and the
// number of nodes allow. Where there is a choice, the instance's id spreads clusters over them.
func (d *draft) chooseZones() {
	free := slices.DeleteFunc(d.zones(d.spec.Region, d.spec.MainPool.MachineType), func(zone string) bool {
		return slices.Contains(d.spec.Zones, zone)
	})
	count := d.ZoneCount
	if d.sound(model.FieldMaxNodes) {
		count = min(count, int(value[int32](d, field(model.FieldMaxNodes))))
	}
	if count = min(count-len(d.spec.Zones), len(free)); count > 0 {
		first := int(crc32.ChecksumIEEE([]byte(d.instanceID))>>1) % len(free)
		chosen := slices.Concat(free, free)[first : first+count]
		d.spec.Zones = append(d.spec.Zones, slices.Sorted(slices.Values(chosen))...)
	}
}

func kubernetesSchema(o *ResolvedPlan) *schema.Schema {
	return schema.Choice("The Kubernetes version; a minor version stands for its newest patch. Without it, the newest supported. "+
		"It can be raised, never lowered.", choices(o.kubernetes)...)
}

func resolveKubernetes(d *draft, path at) {
	if d.profile == nil {
		d.checkVersionAgainstPlan(path)
	}
	d.resolveVersion(path, d.kubernetes, &d.spec.KubernetesVersion)
}

// checkVersionAgainstPlan is as much as can be said of a default without a cloud profile.
func (d *draft) checkVersionAgainstPlan(path at) {
	wanted := value[string](d, path)
	fits := func(allowed string) bool {
		return strings.HasPrefix(wanted+".", allowed+".") || strings.HasPrefix(allowed, wanted+".")
	}
	switch {
	case d.values[path[0]] == nil:
	case !versionNumber.MatchString(wanted):
		d.problems.Add(path, `%s must be a version such as "1.35"`, schema.Quote(wanted))
	case len(d.KubernetesVersions) > 0 && !slices.ContainsFunc(d.KubernetesVersions, fits):
		d.problems.Add(path, "%s", schema.NotOffered(wanted, "", d.KubernetesVersions))
	}
}

func imageSchema(o *ResolvedPlan) *schema.Schema {
	return schema.Choice("The version of the nodes' operating system. Without it, Gardener's choice. Nodes that are further on stay so.",
		choices(o.images)...)
}

func resolveImage(d *draft, path at) {
	if d.values[path[0]] != nil {
		d.resolveVersion(path, d.images, &d.spec.Image.Version)
	}
}

// resolveVersion moves a version forward. A default, or a minor version, that the cluster has
// already passed leaves it where it is.
func (d *draft) resolveVersion(path at, offered []version, current *string) {
	if d.profile == nil {
		return
	}
	wanted := value[string](d, path)
	chosen := newest(offered, wanted)
	switch {
	case chosen == "":
		d.problems.Add(path, "%s", schema.NotOffered(wanted, "", choices(offered)))
	case *current == "" || !semver.MustParse(chosen).LessThan(semver.MustParse(*current)):
		*current = chosen
	case d.given[path[0]] != nil && !strings.HasPrefix(*current, wanted+"."):
		d.obstacles.Add(path, "is %s already, and cannot be lowered to %s", *current, wanted)
	}
}

func availabilitySchema(*ResolvedPlan) *schema.Schema {
	return schema.Choice("What failure the control plane survives: that of a node, or of a zone. Once set, it cannot be changed.",
		"none", "node", "zone")
}

func resolveAvailability(d *draft, path at) {
	wanted := value[string](d, path)
	if wanted == "none" {
		wanted = ""
	}
	if current := d.spec.HighAvailability; current != "" && wanted != current {
		d.obstacles.Add(path, "is %s, which Gardener can neither change nor take back", current)
		return
	}
	d.spec.HighAvailability = wanted
}

type windowValue struct {
	Begin string `json:"begin"`
	End   string `json:"end"`
}

func windowSchema(*ResolvedPlan) *schema.Schema {
	clock := func(description string) *schema.Schema {
		return schema.Text(description, 11).Like(`^([01][0-9]|2[0-3]):[0-5][0-9]([+-](0[0-9]|1[0-4]):[0-5][0-9])?$`,
			"a time such as 22:00 (UTC) or 22:00+01:00")
	}
	return schema.Object("When Gardener may do its daily maintenance: from 30 minutes to 6 hours. Without it, Gardener chooses.").
		With("begin", clock("Such as 22:00 (UTC) or 22:00+01:00.")).With("end", clock("In the same form.")).Needs("begin", "end")
}

func resolveWindow(d *draft, path at) {
	d.spec.MaintenanceWindow = model.Window{}
	window := value[*windowValue](d, path)
	if window == nil {
		return
	}
	parse := func(clock string) time.Time {
		if len(clock) == len("22:00") {
			clock += "+00:00"
		}
		parsed, _ := time.Parse("15:04-07:00", clock) // the schema's pattern has vouched for it
		return parsed
	}
	const day, gardenerLayout = 24 * time.Hour, "150405-0700"
	begin, end := parse(window.Begin), parse(window.End)
	if length := (end.Sub(begin)%day + day) % day; length < 30*time.Minute || length > 6*time.Hour {
		d.problems.Add(path, "lasts %s; it must last from 30 minutes to 6 hours", length)
	}
	d.spec.MaintenanceWindow = model.Window{Begin: begin.Format(gardenerLayout), End: end.Format(gardenerLayout)}
}
