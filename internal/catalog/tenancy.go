package catalog

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// Account says which cloud account a plan's clusters run in: one that it names, or one from a pool.
// A pool is named by its accounts' label hyperscalerType.
type Account struct {
	CredentialsBinding string `json:"credentialsBinding,omitempty"`
	SharedPool         string `json:"sharedPool,omitempty"`
	DedicatedPool      string `json:"dedicatedPool,omitempty"`
	// ClustersPerAccount is when an account of a pool is full.
	ClustersPerAccount int `json:"clustersPerAccount,omitempty"`
}

// Pool returns the pool, which has no type if the plan names its account.
func (a Account) Pool() model.AccountPool {
	return model.AccountPool{Type: cmp.Or(a.SharedPool, a.DedicatedPool), Dedicated: a.DedicatedPool != "", Capacity: a.ClustersPerAccount}
}

func (a Account) String() string {
	if a.CredentialsBinding != "" {
		return a.CredentialsBinding
	}
	return "pool " + a.Pool().Name()
}

// Trial is how long an instance runs, and how long it is then kept asleep before it is deleted.
type Trial struct {
	Duration    string `json:"duration,omitempty"`
	GracePeriod string `json:"gracePeriod,omitempty"`
}

// Spans returns the two, which the catalog's check has vouched for.
func (t *Trial) Spans() (duration, grace time.Duration) {
	duration, _ = schema.ParseSpan(t.Duration)
	grace, _ = schema.ParseSpan(t.GracePeriod)
	return duration, grace
}

// Pools lists the pools that the plans draw on, each with the least capacity that a plan gives it.
func (c *Catalog) Pools() (pools []model.AccountPool) {
	for _, service := range c.Services {
		for _, plan := range service.Plans {
			pool := plan.Account.Pool()
			pool.Retired = plan.Retired
			switch at := slices.IndexFunc(pools, func(other model.AccountPool) bool { return other.Name() == pool.Name() }); {
			case pool.Type == "":
			case at < 0:
				pools = append(pools, pool)
			default:
				known := &pools[at]
				known.Retired = known.Retired && pool.Retired
				if pool.Capacity > 0 && (known.Capacity == 0 || pool.Capacity < known.Capacity) {
					known.Capacity = pool.Capacity
				}
			}
		}
	}
	return pools
}

// NamedAccounts lists the accounts that plans name.
func (c *Catalog) NamedAccounts() (names []string) {
	for _, service := range c.Services {
		for _, plan := range service.Plans {
			if name := plan.Account.CredentialsBinding; name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

func (p *Plan) fillInTrial() {
	if p.Trial == nil {
		return
	}
	p.Quota = cmp.Or(p.Quota, 1)
	p.Trial = &Trial{Duration: cmp.Or(p.Trial.Duration, "14d"), GracePeriod: cmp.Or(p.Trial.GracePeriod, "7d")}
	if protection := string(model.FieldDeletionProtection); !slices.Contains(p.Fixed, protection) {
		p.Fixed = append(p.Fixed, protection)
	}
}

func (p *Plan) checkTenancy(here report) {
	account, pool := p.Account, p.Account.Pool()
	switch given := slices.DeleteFunc([]string{account.CredentialsBinding, account.SharedPool, account.DedicatedPool}, func(s string) bool { return s == "" }); {
	case len(given) != 1:
		here.at("account").add("needs exactly one of credentialsBinding, sharedPool and dedicatedPool")
	case pool.Type == "" && pool.Capacity > 0:
		here.at("account", "clustersPerAccount").add("is for a pool, and this plan names one account")
	case len(validation.IsValidLabelValue(pool.Type)) > 0:
		here.at("account").add("%s must be the value of the accounts' label hyperscalerType", schema.Quote(pool.Type))
	}
	if p.Trial == nil {
		return
	}
	for key, span := range map[string]string{"duration": p.Trial.Duration, "gracePeriod": p.Trial.GracePeriod} {
		if _, err := schema.ParseSpan(span); err != nil {
			here.at("trial", key).add("%v", err)
		}
	}
	if protection := string(model.FieldDeletionProtection); string(p.Defaults[protection]) == "true" {
		here.at("defaults", protection).add("cannot be set in a trial, which is deleted when its time is up")
	}
}
