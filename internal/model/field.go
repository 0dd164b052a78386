package model

// Field names a part of a Spec that a request can set: by its parameter, where it has one.
type Field string

const (
	FieldName               Field = "name"
	FieldRegion             Field = "region"
	FieldMachineType        Field = "machineType"
	FieldZones              Field = "zones"
	FieldMinNodes           Field = "autoScalerMin"
	FieldMaxNodes           Field = "autoScalerMax"
	FieldVolumeSize         Field = "volumeSizeGi"
	FieldPools              Field = "additionalWorkerNodePools"
	FieldKubernetesVersion  Field = "kubernetesVersion"
	FieldHighAvailability   Field = "highAvailability"
	FieldMaintenanceWindow  Field = "maintenanceWindow"
	FieldNetworking         Field = "networking"
	FieldAdministrators     Field = "administrators"
	FieldOIDC               Field = "oidc"
	FieldAccessControl      Field = "accessControlList"
	FieldExtensions         Field = "extensions"
	FieldIngressFiltering   Field = "ingressFiltering"
	FieldImageVersion       Field = "machineImageVersion"
	FieldHibernated         Field = "hibernated"
	FieldSchedules          Field = "hibernationSchedules"
	FieldModules            Field = "modules"
	FieldDeletionProtection Field = "deletionProtection"
	// FieldPlan and FieldTenant are what those decide without a parameter, labels above all.
	FieldPlan   Field = "plan"
	FieldTenant Field = "tenant"
)

// ExtensionSwitch names whether one extension is enabled.
func ExtensionSwitch(extensionType string) Field {
	return FieldExtensions + Field("."+extensionType+".enabled")
}

// ExtensionConfig names one extension's provider config.
func ExtensionConfig(extensionType string) Field {
	return FieldExtensions + Field("."+extensionType+".providerConfig")
}
