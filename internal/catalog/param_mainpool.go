package catalog

import (
	"encoding/json"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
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
				if p.volumeType == "" {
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
				return p.defaultVolumeSize()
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
		{fields: []model.Field{model.FieldVolumeSize, model.FieldVolumeType}, check: checkVolumeSize},
		{fields: []model.Field{model.FieldZones, model.FieldRegion, model.FieldVolumeType}, check: checkVolumeInZones},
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
		r.spec.MainPool.MachineType = machineType
		r.spec.MainPool.Architecture = r.plan.architecture(machineType)
	}
}
