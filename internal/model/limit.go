package model

import (
	"time"
)

// QuotaKey is what a quota counts by: a tenant's account on one platform, and a plan.
type QuotaKey struct {
	Platform string
	Tenant   string
	PlanID   string
}

// QuotaKey returns the quota that an instance with this configuration counts against on a platform.
func (c Config) QuotaKey(platform string) QuotaKey {
	return QuotaKey{Platform: platform, Tenant: c.Tenant.Account, PlanID: c.PlanID}
}

// QuotaMove is the tenant's account and the plan that an update moves an instance to, within its platform.
type QuotaMove struct {
	Tenant string
	PlanID string
}

// Limit is a quota or a block that an operator has set. A quota names a tenant and a plan; a block names only one.
// Only a block on a plan can be without a platform, and then holds for all of them.
type Limit struct {
	QuotaKey `gorm:"embedded"`
	// Quota is nil for a block.
	Quota  *int
	Reason string
	SetBy  string
	SetAt  time.Time
}

// AppliesTo reports whether the limit holds for a tenant in a plan.
func (l Limit) AppliesTo(key QuotaKey) bool {
	covers := func(own, other string) bool { return own == "" || own == other }
	return covers(l.Platform, key.Platform) && covers(l.Tenant, key.Tenant) && covers(l.PlanID, key.PlanID)
}
