package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// Accounts returns the pooled cloud accounts. It calls the garden only if pools are in use.
func (s *Service) Accounts(ctx context.Context) (adminapi.AccountList, error) {
	inventory, err := s.accounts.Inventory(ctx)
	if err != nil {
		return adminapi.AccountList{}, err
	}
	return adminapi.AccountList{Pools: inventory.Summarise(s.catalog.Pools()), Accounts: inventory.List()}, nil
}

// Pools summarises the pools from the watch caches, without calling the garden. It returns nil while the
// caches are out of date. Unlike Accounts, it does not count Shoots that the broker did not create.
func (s *Service) Pools(stats model.FleetStats) []accountpool.Summary {
	bindings, current := s.garden.WatchedAccounts()
	if !current {
		return nil
	}
	inventory := accountpool.Inventory{
		Bindings: bindings, Ledger: stats.Ledger, Shoots: s.garden.WatchedUse(), Named: s.catalog.NamedAccounts(),
	}
	return inventory.Summarise(s.catalog.Pools())
}

// CleanedAccount returns an account that has just been marked as clean. Before is the account as it was.
func (s *Service) CleanedAccount(ctx context.Context, before accountpool.Account) (accountpool.Account, error) {
	if before.Pool == "" { // only the ledger knew it, and cleaning has removed it from there
		return accountpool.Account{Name: before.Name, State: accountpool.Reserved}, nil
	}
	return s.accounts.Find(ctx, before.Name)
}

// likelyAccount returns the account that a claim would get now, and claims nothing.
func (s *Service) likelyAccount(
	ctx context.Context, wanted model.AccountPool, platform string, tenant model.Tenant,
) (string, error) {
	inventory, err := s.accounts.Inventory(ctx)
	if err != nil {
		return "", err
	}
	account := inventory.Choose(wanted, platform, tenant.Account)
	if account != "" {
		return account, nil
	}
	return "", model.Refuse(model.RefusedNoAccountAvailable,
		"the pool %s has no account for this tenant, so the provision would wait", wanted.Name())
}
