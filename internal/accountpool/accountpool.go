// Package accountpool decides which cloud account a cluster goes in. Everything here is a pure function.
package accountpool

import (
	"cmp"
	"slices"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

// Binding is a CredentialsBinding that belongs to a pool, by the labels that Kyma Environment Broker's users know.
type Binding struct {
	Name string
	// Type is its label hyperscalerType, and Tenant its label tenantName.
	Type, Tenant  string
	Shared, Dirty bool
}

// BindingOf reads those labels.
func BindingOf(name string, labels map[string]string) Binding {
	return Binding{Name: name, Type: labels[TypeLabel], Tenant: labels["tenantName"], Shared: labels["shared"] == "true", Dirty: labels["dirty"] == "true"}
}

// TypeLabel puts a CredentialsBinding in a pool.
const TypeLabel = "hyperscalerType"

// State is what can be done with an account.
type State string

const (
	// Free accounts go to the next tenant who needs a dedicated one.
	Free    State = "free"
	Shared  State = "shared"
	Claimed State = "claimed"
	// Dirty accounts wait to be cleaned.
	Dirty State = "dirty"
	// Reserved accounts go to nobody: a plan names them, they hold clusters of no known tenant, or
	// their labels contradict the database.
	Reserved State = "reserved"
)

// Stock is all that is known of the accounts at one moment.
type Stock struct {
	Bindings []Binding
	model.Ledger
	// Shoots counts the garden's by their account, whoever made them.
	Shoots map[string]int
	// Named are the accounts that a plan names for all its clusters.
	Named []string
}

// Account is one account's standing.
type Account struct {
	Name string `json:"name"`
	// Pool is empty for one that the database knows, and the garden no longer has in a pool.
	Pool     string `json:"pool,omitempty"`
	State    State  `json:"state"`
	Tenant   string `json:"tenant,omitempty"`
	Clusters int    `json:"clusters"`
}

// List returns every account, by name.
func (s Stock) List() []Account {
	accounts, listed := []Account{}, map[string]bool{}
	for _, binding := range s.Bindings {
		accounts, listed[binding.Name] = append(accounts, s.describe(binding)), true
	}
	for name := range s.Accounts {
		if !listed[name] {
			unpooled := s.describe(Binding{Name: name})
			unpooled.Pool = ""
			accounts = append(accounts, unpooled)
		}
	}
	slices.SortFunc(accounts, func(a, b Account) int { return cmp.Compare(a.Name, b.Name) })
	return accounts
}

func (s Stock) describe(binding Binding) Account {
	record, recorded := s.Accounts[binding.Name]
	account := Account{
		Name: binding.Name, Pool: model.AccountPool{Type: binding.Type, Dedicated: !binding.Shared}.Name(), State: Reserved,
		Tenant: cmp.Or(record.Tenant, binding.Tenant), Clusters: max(s.Claims[binding.Name], s.Shoots[binding.Name]),
	}
	switch {
	case binding.Dirty || record.Dirty:
		account.State = Dirty
	case binding.Shared && account.Tenant == "":
		account.State = Shared
	case binding.Shared, slices.Contains(s.Named, binding.Name):
	case recorded && binding.Tenant != "" && binding.Tenant != label.Value(record.Tenant):
	case !recorded && s.Claims[binding.Name] > 0: // it was shared when those came
	case account.Tenant != "":
		account.State = Claimed
	case account.Clusters == 0:
		account.State = Free
	}
	return account
}

// Choose returns the account for a tenant's next cluster, or "" if the pool has none. Of shared
// accounts that is the least used. Of dedicated ones it is the tenant's fullest that has room, so
// that the others can empty, or else a free one.
func (s Stock) Choose(pool model.AccountPool, tenant string) string {
	fitting := slices.DeleteFunc(s.List(), func(a Account) bool {
		_, recorded := s.Accounts[a.Name]
		own := a.State == Claimed && (a.Tenant == tenant || !recorded && a.Tenant == label.Value(tenant))
		return a.Pool != pool.Name() || !hasRoom(a, pool) || a.State != Shared && a.State != Free && !own
	})
	if len(fitting) == 0 {
		return ""
	}
	return slices.MinFunc(fitting, func(a, b Account) int {
		if !pool.Dedicated {
			return cmp.Compare(a.Clusters, b.Clusters)
		}
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(b.Clusters, a.Clusters)) // claimed sorts before free
	}).Name
}

func hasRoom(account Account, pool model.AccountPool) bool {
	return pool.Capacity == 0 || account.Clusters < pool.Capacity
}

// Summary is how one pool stands.
type Summary struct {
	Pool     string `json:"pool"`
	Accounts int    `json:"accounts"`
	// Available counts the accounts that could take a new tenant's cluster.
	Available int `json:"available"`
	Dirty     int `json:"dirty"`
	// Waiting counts the provisionings that have found none.
	Waiting int `json:"waiting"`
	// Retired is set if no plan on sale draws on the pool.
	Retired bool `json:"retired,omitempty"`
}

// Exhausted reports whether the pool lacks an account that someone needs, or may come to need.
func (s Summary) Exhausted() bool { return s.Available == 0 && (!s.Retired || s.Waiting > 0) }

// Summarise returns how each of the given pools stands.
func (s Stock) Summarise(pools []model.AccountPool) []Summary {
	accounts, summaries := s.List(), make([]Summary, len(pools))
	for i, pool := range pools {
		summary := Summary{Pool: pool.Name(), Waiting: s.Waiting[pool.Name()], Retired: pool.Retired}
		for _, account := range accounts {
			if account.Pool != pool.Name() {
				continue
			}
			summary.Accounts++
			if account.State == Dirty {
				summary.Dirty++
			} else if account.State == Free || account.State == Shared && hasRoom(account, pool) {
				summary.Available++
			}
		}
		summaries[i] = summary
	}
	return summaries
}
