package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/model"
)

// Accounts is how the catalog's pools stand, and each pooled account.
type Accounts struct {
	Pools    []accountpool.Summary `json:"pools"`
	Accounts []accountpool.Account `json:"accounts"`
}

// Accounts returns the pooled cloud accounts. Without a plan that has a pool, the garden is not asked.
func (s *Service) Accounts(ctx context.Context) (Accounts, error) {
	stock, err := s.accounts.Stock(ctx)
	if err != nil {
		return Accounts{}, err
	}
	return Accounts{Pools: stock.Summarise(s.catalog.Pools()), Accounts: stock.List()}, nil
}

// Pools is the pools' part of Accounts at no cost to the garden, or nil while the watches cannot tell.
// It does not see the Shoots that others have made.
func (s *Service) Pools(stats model.FleetStats) []accountpool.Summary {
	bindings, current := s.garden.WatchedAccounts()
	if !current {
		return nil
	}
	stock := accountpool.Stock{Bindings: bindings, Ledger: stats.Ledger, Shoots: s.garden.WatchedUse(), Named: s.catalog.NamedAccounts()}
	return stock.Summarise(s.catalog.Pools())
}

// CleanedAccount returns an account that has just been marked as clean. Before is the account as it was.
func (s *Service) CleanedAccount(ctx context.Context, before accountpool.Account) (accountpool.Account, error) {
	if before.Pool == "" { // only the ledger knew it, and cleaning has removed it from there
		return accountpool.Account{Name: before.Name, State: accountpool.Reserved}, nil
	}
	return s.accounts.Find(ctx, before.Name)
}

// likelyAccount returns the account that a claim would get now, and claims nothing.
func (s *Service) likelyAccount(ctx context.Context, wanted model.AccountPool, tenant model.Tenant) (string, error) {
	stock, err := s.accounts.Stock(ctx)
	if err != nil {
		return "", err
	}
	if account := stock.Choose(wanted, tenant.Account); account != "" {
		return account, nil
	}
	return "", model.Refuse(model.RefusedNoAccountAvailable,
		"the pool %s has no account for this tenant, so the provision would wait", wanted.Name())
}
