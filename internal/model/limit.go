package model

import (
	"time"
)

// QuotaKey is what a quota counts by: a tenant's account, and a plan.
type QuotaKey struct {
	Tenant string
	PlanID string
}

// QuotaKey returns the quota that an instance with this configuration counts against.
func (c Config) QuotaKey() QuotaKey { return QuotaKey{Tenant: c.Tenant.Account, PlanID: c.PlanID} }

// Limit is a quota or a block that an operator has set. A quota names a tenant and a plan; a block names only one.
type Limit struct {
	QuotaKey `gorm:"embedded"`
	// Quota is nil for a block.
	Quota  *int
	Reason string
	SetBy  string
	SetAt  time.Time
}
