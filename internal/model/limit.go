package model

import (
	"time"
)

// QuotaKey is what a quota counts by: a tenant's account, and a plan.
type QuotaKey struct {
	Tenant string
	PlanID string
}

// QuotaKey returns the quota that an instance of this configuration counts against.
func (c Config) QuotaKey() QuotaKey { return QuotaKey{Tenant: c.Tenant.Account, PlanID: c.PlanID} }

// Limit is an operator's quota for a seat or, if that lacks its tenant or its plan, a block on the other.
type Limit struct {
	QuotaKey `gorm:"embedded"`
	// Quota is nil for a block.
	Quota  *int
	Reason string
	SetBy  string
	SetAt  time.Time
}
