package model

import (
	"time"
)

// AccountPool is the CredentialsBindings that have one hyperscalerType label, and are shared or are not.
type AccountPool struct {
	Type      string `json:"type"`
	Dedicated bool   `json:"dedicated,omitempty"`
	// Capacity is how many clusters one account takes. Zero is any number.
	Capacity int `json:"capacity,omitempty"`
	// Retired is set, in a catalog's list of pools, if no plan on sale draws on it.
	Retired bool `json:"-"`
}

// Name tells a pool from every other.
func (p AccountPool) Name() string {
	if p.Dedicated {
		return p.Type + "/dedicated"
	}
	return p.Type + "/shared"
}

// AccountClaim is a runtime's hold on a pooled account, from before its Shoot is made until that is gone.
type AccountClaim struct {
	Account   string
	Dedicated bool `gorm:"column:account_dedicated"`
	// AwaitsPool names the pool that had no account for it.
	AwaitsPool string
}

// Account is a dedicated account that is a tenant's or, if it is dirty, was. A free one has no record.
type Account struct {
	Name   string `gorm:"primaryKey"`
	Tenant string
	// Dirty accounts go to nobody until an operator has marked them clean.
	Dirty bool
	Since time.Time
}

// Ledger is all that the database knows of pooled accounts.
type Ledger struct {
	Accounts map[string]Account
	// Claims counts runtimes by the account that they hold, and Waiting by the pool that they wait for.
	Claims, Waiting map[string]int
}
