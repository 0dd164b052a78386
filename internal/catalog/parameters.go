package catalog

import (
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// parameter is the one description of something that a customer can set. The published schemas,
// the validation and the manual's reference all come from it.
type parameter struct {
	field     model.Field
	title     string
	immutable bool
	// schema returns nil if the plan does not have the parameter.
	schema func(*ResolvedPlan) *schema.Schema
	// resolve puts the value, or its default, in the draft's spec.
	resolve func(*draft, at)
}

// parameters is in the order of a form. Later ones may rely on earlier ones being resolved.
var parameters = []parameter{
	{field: model.FieldName, title: "Name", schema: nameSchema, resolve: resolveName},
	{field: model.FieldRegion, title: "Region", schema: regionSchema, resolve: resolveRegion, immutable: true},
	{field: model.FieldMachineType, title: "Machine type", schema: machineTypeSchema, resolve: resolveMachineType},
	{field: model.FieldZones, title: "Zones", schema: zonesSchema, resolve: resolveZones},
	{field: model.FieldMinNodes, title: "Fewest nodes", schema: minNodesSchema, resolve: resolveMinNodes},
	{field: model.FieldMaxNodes, title: "Most nodes", schema: maxNodesSchema, resolve: resolveMaxNodes},
	{field: model.FieldVolumeSize, title: "Disk size", schema: volumeSizeSchema, resolve: resolveVolumeSize},
	{field: model.FieldPools, title: "Additional pools", schema: poolsSchema, resolve: resolvePools},
	{field: model.FieldKubernetesVersion, title: "Kubernetes version", schema: kubernetesSchema, resolve: resolveKubernetes},
	{field: model.FieldImageVersion, title: "Machine image version", schema: imageSchema, resolve: resolveImage},
	{field: model.FieldHighAvailability, title: "High availability", schema: availabilitySchema, resolve: resolveAvailability},
	{field: model.FieldMaintenanceWindow, title: "Maintenance window", schema: windowSchema, resolve: resolveWindow},
	{field: model.FieldNetworking, title: "Networking", schema: networkingSchema, resolve: resolveNetworking, immutable: true},
	{field: model.FieldAdministrators, title: "Administrators", schema: administratorsSchema, resolve: resolveAdministrators},
	{field: model.FieldOIDC, title: "OpenID Connect", schema: oidcSchema, resolve: resolveOIDC},
	{field: model.FieldAccessControl, title: "Access control list", schema: accessControlSchema, resolve: resolveAccessControl},
	{field: model.FieldExtensions, title: "Extensions", schema: extensionsSchema, resolve: resolveExtensions},
	{field: model.FieldIngressFiltering, title: "Ingress filtering", schema: ingressSchema, resolve: resolveIngress},
	{field: model.FieldModules, title: "Modules", schema: modulesSchema, resolve: resolveModules},
	{field: model.FieldHibernated, title: "Hibernated", schema: hibernatedSchema, resolve: resolveHibernated},
	{field: model.FieldSchedules, title: "Hibernation schedules", schema: schedulesSchema, resolve: resolveSchedules},
	{field: model.FieldDeletionProtection, title: "Deletion protection", schema: protectionSchema, resolve: resolveProtection},
}

// rules relate parameters to one another.
var rules = []struct {
	fields []model.Field
	check  func(*draft)
}{
	{[]model.Field{model.FieldMinNodes, model.FieldMaxNodes}, checkMainPoolRange},
	{[]model.Field{model.FieldMaxNodes, model.FieldZones}, checkMainPoolSpread},
	{[]model.Field{model.FieldMachineType, model.FieldRegion, model.FieldZones}, checkMainPoolMachine},
	{[]model.Field{model.FieldPools, model.FieldRegion, model.FieldZones}, checkPoolPlacement},
	{[]model.Field{model.FieldMinNodes, model.FieldPools, model.FieldNetworking}, checkPodRangeHoldsNodes},
	{[]model.Field{model.FieldIngressFiltering, model.FieldExtensions}, checkIngressHasFilter},
}

func parameterNames() []string {
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = string(p.field)
	}
	return names
}
