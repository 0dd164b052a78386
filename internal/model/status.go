package model

// Status is how an instance stands.
type Status struct {
	Phase Phase `gorm:"column:state"`
	// Provisioned is whether a provisioning has ever succeeded.
	Provisioned bool
	// Trouble is the error that the latest operation ended with or is retrying after, if any.
	Trouble string
	Details Details `gorm:"column:notes;serializer:json"`
}

// ClusterLost reports whether the cluster is gone or being deleted.
func (i *Instance) ClusterLost() bool { return i.Status.Details.Doomed }
