package catalog

import (
	"encoding/json"
	"hash/crc32"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/shoot"
)

var mainPoolParameters = parameterGroup{
	parameters: []parameter{
		{
			field: model.FieldMachineType,
			title: "Machine type",
			schema: func(p *ResolvedPlan) *schema.Schema {
				return p.machineChoice("The machine type of the main pool's nodes. Changing it replaces them.")
			},
			resolve:      resolveMachineType,
			defaultValue: func(p *Plan) json.RawMessage { return firstOf(p.MachineTypes) },
			checkDefault: requireDefault,
		},
		{
			field:    model.FieldZones,
			title:    "Zones",
			schema:   zonesSchema,
			resolve:  resolveZones,
			outdated: func(t transition) bool { return t.to.ZoneCount > t.from.ZoneCount },
		},
		{
			field: model.FieldMinNodes,
			title: "Fewest nodes",
			schema: func(p *ResolvedPlan) *schema.Schema {
				return p.nodeCount("The fewest nodes that the main pool shrinks to.")
			},
			resolve: func(r *resolver, path fieldPath) { r.spec.MainPool.Min = value[int32](r, path) },
			defaultValue: func(p *Plan) json.RawMessage {
				return encode(clamp(3, p.Limits.MinNodes, p.Limits.MaxNodes))
			},
		},
		{
			field: model.FieldMaxNodes,
			title: "Most nodes",
			schema: func(p *ResolvedPlan) *schema.Schema {
				return p.nodeCount("The most nodes that the main pool grows to; at least one for each zone.")
			},
			resolve: func(r *resolver, path fieldPath) { r.spec.MainPool.Max = value[int32](r, path) },
			defaultValue: func(p *Plan) json.RawMessage {
				return encode(clamp(20, p.Limits.MinNodes, p.Limits.MaxNodes))
			},
		},
		{
			field: model.FieldVolumeSize,
			title: "Disk size",
			schema: func(p *ResolvedPlan) *schema.Schema {
				if p.VolumeType == "" {
					return nil
				}
				return schema.Between("The size of each node's disk, in GiB. Changing it replaces the nodes.",
					p.Limits.MinVolumeSizeGi, p.Limits.MaxVolumeSizeGi)
			},
			resolve: func(r *resolver, path fieldPath) { r.spec.VolumeSizeGi = value[int32](r, path) },
			defaultValue: func(p *Plan) json.RawMessage {
				if p.VolumeType == "" {
					return nil
				}
				return encode(clamp(80, p.Limits.MinVolumeSizeGi, p.Limits.MaxVolumeSizeGi))
			},
		},
	},
	// The main pool's keys are top-level parameters, so its path is nil.
	rules: []rule{
		{
			fields: []model.Field{model.FieldMinNodes, model.FieldMaxNodes},
			check:  func(r *resolver) { r.checkMinBelowMax(nil, r.spec.MainPool) },
		},
		{
			fields: []model.Field{model.FieldMaxNodes, model.FieldZones},
			check:  func(r *resolver) { r.checkNodePerZone(nil, r.spec.MainPool) },
		},
		{
			fields: []model.Field{model.FieldMachineType, model.FieldRegion, model.FieldZones},
			check:  func(r *resolver) { r.checkMachineInZones(nil, r.spec.MainPool) },
		},
	},
}

func (p *ResolvedPlan) nodeCount(description string) *schema.Schema {
	return schema.Between(description, p.Limits.MinNodes, p.Limits.MaxNodes)
}

func (p *ResolvedPlan) machineChoice(description string) *schema.Schema {
	choice := planChoice(description, p.machineTypes)
	choice.EnumNames = p.machineDisplayNames()
	return choice
}

func resolveMachineType(r *resolver, path fieldPath) {
	machineType := value[string](r, path)
	if machineType != r.spec.MainPool.MachineType {
		r.checkMachineOffered(path, machineType)
	}
	r.spec.MainPool.MachineType = machineType
	r.spec.MainPool.Architecture = r.plan.architecture(machineType)
}

func zonesSchema(p *ResolvedPlan) *schema.Schema {
	zones := schema.List("The region's zones that the nodes are spread over. Without it, the broker chooses. "+
		"Zones can be added, never removed.", schema.Text("", 63), shoot.MaxZones(p.Provider))
	zones.MinItems = 1
	return zones
}

func resolveZones(r *resolver, path fieldPath) {
	if r.plan.profile == nil || !r.valid(model.FieldRegion) {
		return
	}
	wanted := value[[]string](r, path)
	// A plan's default zones apply only in its default region.
	inOtherRegion := !r.isGiven(path) && r.spec.Region != planDefault[string](r, pathOf(model.FieldRegion))
	if len(wanted) == 0 || inOtherRegion {
		r.chooseZones()
		return
	}
	for _, zone := range r.spec.Zones {
		if !slices.Contains(wanted, zone) {
			r.problems.Add(schema.CannotChange, path, "lacks %s; zones can be added, never removed", zone)
		}
	}
	regionZones := r.plan.zones(r.spec.Region, "")
	for i, zone := range wanted {
		if slices.Contains(r.spec.Zones, zone) {
			continue
		}
		if slices.Contains(regionZones, zone) {
			r.spec.Zones = append(r.spec.Zones, zone)
		} else {
			r.problems.AddNotOffered(path.index(i), zone, "in "+r.spec.Region, regionZones)
		}
	}
}

// chooseZones adds zones until the cluster has the plan's zoneCount, or as many as the region and
// autoScalerMax allow. A hash of the instance id picks them, which spreads clusters over the region.
func (r *resolver) chooseZones() {
	free := slices.DeleteFunc(r.plan.zones(r.spec.Region, r.spec.MainPool.MachineType), func(zone string) bool {
		return slices.Contains(r.spec.Zones, zone)
	})
	target := r.plan.ZoneCount
	if r.valid(model.FieldMaxNodes) {
		target = min(target, int(value[int32](r, pathOf(model.FieldMaxNodes))))
	}
	missing := min(target-len(r.spec.Zones), len(free))
	if missing <= 0 {
		return
	}
	first := int(crc32.ChecksumIEEE([]byte(r.instanceID))>>1) % len(free)
	chosen := slices.Concat(free, free)[first : first+missing]
	slices.Sort(chosen)
	r.spec.Zones = append(r.spec.Zones, chosen...)
}
