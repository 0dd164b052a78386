package model

import (
	"cmp"
	"strings"
	"time"
)

// Listing repeats, in columns of their own, the parts of an instance's JSON that the database
// filters and counts by.
type Listing struct {
	Region string
	// KubernetesVersion is the Shoot's as last seen, or else the one asked for.
	KubernetesVersion   string
	KubeconfigExpiresAt *time.Time
	// PendingRetries names the skipped steps, with spaces between, less those that only wait for the cluster to wake.
	PendingRetries string `gorm:"column:owed"`
}

// UpdateListing brings the instance's Listing up to date.
func (i *Instance) UpdateListing() {
	var owed []string
	for _, step := range i.Status.Details.PendingRetries {
		if !step.AwaitsWaking() {
			owed = append(owed, step.Name)
		}
	}
	i.Listing = Listing{
		Region: i.Spec.Region, KubernetesVersion: cmp.Or(i.Status.Details.KubernetesVersion, i.Spec.KubernetesVersion), PendingRetries: strings.Join(owed, " "),
	}
	if expiry := i.Status.Details.KubeconfigExpiresAt; !expiry.IsZero() && i.InService() {
		i.Listing.KubeconfigExpiresAt = new(expiry.UTC())
	}
}
