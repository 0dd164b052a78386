package model

import (
	"time"
)

// Seat is what a quota counts by: a tenant's account, and a plan.
type Seat struct {
	Tenant string
	PlanID string
}

// Seat returns the quota that an instance of this configuration counts against.
func (c Config) Seat() Seat { return Seat{Tenant: c.Tenant.Account, PlanID: c.PlanID} }

// Limit is an operator's quota for a seat or, if that lacks its tenant or its plan, a block on the other.
type Limit struct {
	Seat `gorm:"embedded"`
	// Quota is nil for a block.
	Quota  *int
	Reason string
	SetBy  string
	SetAt  time.Time
}
