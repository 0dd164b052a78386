package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

func machineTypeSchema(o *ResolvedPlan) *schema.Schema {
	return o.machineChoice("The machine type of the main pool's nodes. Changing it replaces them.")
}

func (o *ResolvedPlan) machineChoice(description string) *schema.Schema {
	choice := schema.Choice(description, o.machineTypes...)
	choice.EnumNames = o.machineNames()
	return choice
}

func resolveMachineType(d *draft, path at) {
	machineType := value[string](d, path)
	if d.profile != nil && !slices.Contains(d.machineTypes, machineType) && machineType != d.spec.MainPool.MachineType {
		d.problems.Add(path, "%s", schema.NotOffered(machineType, "", d.machineTypes))
	}
	d.spec.MainPool.MachineType, d.spec.MainPool.Architecture = machineType, d.architecture(machineType)
}

func minNodesSchema(o *ResolvedPlan) *schema.Schema {
	return schema.Between("The fewest nodes that the main pool shrinks to.", o.Limits.MinNodes, o.Limits.MaxNodes)
}

func resolveMinNodes(d *draft, path at) { d.spec.MainPool.Min = value[int32](d, path) }

func maxNodesSchema(o *ResolvedPlan) *schema.Schema {
	return schema.Between("The most nodes that the main pool grows to; at least one for each zone.", o.Limits.MinNodes, o.Limits.MaxNodes)
}

func resolveMaxNodes(d *draft, path at) { d.spec.MainPool.Max = value[int32](d, path) }

func volumeSizeSchema(o *ResolvedPlan) *schema.Schema {
	if o.VolumeType == "" {
		return nil
	}
	return schema.Between("The size of each node's disk, in GiB. Changing it replaces the nodes.", o.Limits.MinVolumeSizeGi, o.Limits.MaxVolumeSizeGi)
}

func resolveVolumeSize(d *draft, path at) { d.spec.VolumeSizeGi = value[int32](d, path) }

type poolValue struct {
	Name        string            `json:"name"`
	MachineType string            `json:"machineType"`
	HAZones     *bool             `json:"haZones"`
	Min         *int32            `json:"autoScalerMin"`
	Max         *int32            `json:"autoScalerMax"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Taints      []model.Taint     `json:"taints"`
}

func poolsSchema(o *ResolvedPlan) *schema.Schema {
	texts := func(description string, maxLength int) *schema.Schema {
		return &schema.Schema{Type: "object", Description: description, Values: &schema.Schema{Type: "string", MaxLength: maxLength}}
	}
	taint := schema.Object("").
		With("key", schema.Text("The taint's key.", 316)).
		With("value", &schema.Schema{Type: "string", Description: "The taint's value.", MaxLength: 63}).
		With("effect", schema.Choice("What happens to pods that do not tolerate it.", "NoSchedule", "PreferNoSchedule", "NoExecute")).
		Needs("key", "effect")
	pool := schema.Object("").
		With("name", schema.Text("The pool's name.", 15).Like(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`, "lower-case letters and digits, with dashes between them")).
		With("machineType", o.machineChoice("Without it, the plan's default.")).
		With("haZones", schema.Flag("Whether the pool spans all zones (the default) or only the first. It cannot be changed.")).
		With("autoScalerMin", schema.Between("Without it, 1.", 0, o.Limits.MaxNodes)).
		With("autoScalerMax", schema.Between("Without it, the plan's default.", 1, o.Limits.MaxNodes)).
		With("labels", texts("Labels for the pool's nodes.", 63)).
		With("annotations", texts("Annotations for the pool's nodes.", 4096)).
		With("taints", schema.List("Taints for the pool's nodes.", taint, 20)).
		Needs("name")
	return schema.List("More pools of nodes. An update replaces the whole list; [] removes them all.", pool, o.Limits.MaxPools)
}

func resolvePools(d *draft, path at) {
	existing := d.spec.Pools
	d.spec.Pools = nil
	names := []string{model.MainPoolName}
	for i, given := range value[[]poolValue](d, path) {
		here, pool := path.index(i), d.pool(given)
		if slices.Contains(names, pool.Name) {
			d.problems.Add(here.key("name"), "%s is taken by another pool", schema.Quote(pool.Name))
		}
		names = append(names, pool.Name)
		if j := slices.IndexFunc(existing, func(p model.Pool) bool { return p.Name == pool.Name }); j >= 0 {
			if given.HAZones != nil && pool.OneZone != existing[j].OneZone {
				d.obstacles.Add(here.key("haZones"), "cannot be changed; add a pool of another name instead")
			}
			pool.OneZone = existing[j].OneZone
		}
		// The schema has not seen a default, which may have left the cloud profile.
		kept := slices.ContainsFunc(existing, func(p model.Pool) bool { return p.Name == pool.Name && p.MachineType == pool.MachineType })
		if d.profile != nil && !kept && !slices.Contains(d.machineTypes, pool.MachineType) {
			d.problems.Add(here.key("machineType"), "%s", schema.NotOffered(pool.MachineType, "", d.machineTypes))
		}
		d.checkRange(here, pool)
		d.checkNodeMarks(here, pool)
		d.spec.Pools = append(d.spec.Pools, pool)
	}
}

func (d *draft) pool(given poolValue) model.Pool {
	machine, maximum := field(model.FieldMachineType), field(model.FieldMaxNodes)
	pool := model.Pool{
		Name: given.Name, MachineType: cmp.Or(given.MachineType, decode[string](d, machine, d.Defaults[machine[0]])),
		Min: *cmp.Or(given.Min, new(int32(1))), OneZone: given.HAZones != nil && !*given.HAZones,
		Labels: given.Labels, Annotations: given.Annotations, Taints: given.Taints,
	}
	pool.Max = *cmp.Or(given.Max, new(max(pool.Min, decode[int32](d, maximum, d.Defaults[maximum[0]]))))
	pool.Architecture = d.architecture(pool.MachineType)
	return pool
}

// checkNodeMarks applies Kubernetes' own rules, so that Gardener does not refuse them later.
func (d *draft) checkNodeMarks(pool at, marks model.Pool) {
	check := func(path at, text string, faults []string) {
		if len(faults) > 0 {
			fault, _, _ := strings.Cut(faults[0], " (e.g.")
			d.problems.Add(path, "%s is not valid in Kubernetes: %s", schema.Quote(text), fault)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(marks.Labels)) {
		check(pool.key("labels"), key, validation.IsQualifiedName(key))
		check(pool.key("labels").key(key), marks.Labels[key], validation.IsValidLabelValue(marks.Labels[key]))
	}
	for _, key := range slices.Sorted(maps.Keys(marks.Annotations)) {
		check(pool.key("annotations"), key, validation.IsQualifiedName(key))
	}
	for i, taint := range marks.Taints {
		here := pool.key("taints").index(i)
		check(here.key("key"), taint.Key, validation.IsQualifiedName(taint.Key))
		check(here.key("value"), taint.Value, validation.IsValidLabelValue(taint.Value))
		if slices.ContainsFunc(marks.Taints[:i], func(t model.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }) {
			d.problems.Add(here, "repeats the key and effect of an earlier taint")
		}
	}
}

func checkMainPoolRange(d *draft)   { d.checkRange(nil, d.spec.MainPool) }
func checkMainPoolSpread(d *draft)  { d.checkSpread(nil, d.spec.MainPool) }
func checkMainPoolMachine(d *draft) { d.checkMachine(nil, d.spec.MainPool) }

func checkPoolPlacement(d *draft) {
	for i, pool := range d.spec.Pools {
		d.checkSpread(field(model.FieldPools).index(i), pool)
		d.checkMachine(field(model.FieldPools).index(i), pool)
	}
}

func (d *draft) checkRange(path at, pool model.Pool) {
	if pool.Min > pool.Max {
		d.problems.Add(path.key("autoScalerMin"), "is %d, above autoScalerMax, which is %d; change one of them", pool.Min, pool.Max)
	}
}

func (d *draft) checkSpread(path at, pool model.Pool) {
	if zones := len(d.spec.Zones); !pool.OneZone && int(pool.Max) < zones {
		d.problems.Add(path.key("autoScalerMax"), "is %d, but a pool across %d zones must be able to have a node in each", pool.Max, zones)
	}
}

func (d *draft) checkMachine(path at, pool model.Pool) {
	if d.profile == nil {
		return
	}
	zones := d.spec.Zones
	if pool.OneZone {
		zones = zones[:min(1, len(zones))]
	}
	fits := func(machineType string) bool {
		having := d.zones(d.spec.Region, machineType)
		return len(having) > 0 && !slices.ContainsFunc(zones, func(zone string) bool { return !slices.Contains(having, zone) })
	}
	if !fits(pool.MachineType) {
		usable := slices.DeleteFunc(slices.Clone(d.machineTypes), func(machineType string) bool { return !fits(machineType) })
		where := "in " + cmp.Or(strings.Join(zones, " and "), d.spec.Region)
		d.problems.Add(path.key("machineType"), "%s", schema.NotOffered(pool.MachineType, where, usable))
	}
}
