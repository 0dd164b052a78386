package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
)

// Accounts is how the catalog's pools stand, and each pooled account.
type Accounts struct {
	Pools    []accountpool.Summary `json:"pools"`
	Accounts []accountpool.Account `json:"accounts"`
}

// Accounts returns the pooled cloud accounts. Without a plan that has a pool, the garden is not asked.
func (d *Service) Accounts(ctx context.Context) (Accounts, error) {
	ledger, err := d.Lifecycle.Store.Ledger(ctx)
	if err != nil {
		return Accounts{}, err
	}
	stock := accountpool.Stock{Ledger: ledger}
	if len(d.Catalog.Pools()) > 0 || len(ledger.Accounts) > 0 {
		if stock, err = d.Garden.Stock(ctx, ledger, d.Catalog.NamedAccounts()); err != nil {
			return Accounts{}, fromGarden("the list of accounts", err)
		}
	}
	return Accounts{Pools: stock.Summarise(d.Catalog.Pools()), Accounts: stock.List()}, nil
}

// Pools is the pools' part of Accounts at no cost to the garden, or nil while the watches cannot tell.
// It does not see the Shoots that others have made.
func (d *Service) Pools(census model.FleetStats) []accountpool.Summary {
	bindings, current := d.Garden.WatchedAccounts()
	if !current {
		return nil
	}
	stock := accountpool.Stock{Bindings: bindings, Ledger: census.Ledger, Shoots: d.Garden.WatchedUse(), Named: d.Catalog.NamedAccounts()}
	return stock.Summarise(d.Catalog.Pools())
}

// CleanAccount marks a released account as clean, so that the next tenant may have it.
func (d *Service) CleanAccount(ctx context.Context, by model.Caller, name string) (accountpool.Account, error) {
	before, err := d.account(ctx, name)
	if err != nil {
		return accountpool.Account{}, err
	}
	if before.State == accountpool.Dirty && before.Clusters > 0 {
		return accountpool.Account{}, lifecycle.Refuse(lifecycle.Impossible, "the account %q still has Shoots (%d); it is not clean until they are gone", name, before.Clusters)
	}
	if err := d.Lifecycle.CleanAccount(ctx, name, by); err != nil {
		return accountpool.Account{}, err
	}
	if before.Pool == "" { // the garden no longer has it, and now nothing does
		return accountpool.Account{Name: name, State: accountpool.Reserved}, nil
	}
	return d.account(ctx, name)
}

// likelyAccount returns the account that a claim would get now, and claims nothing.
func (d *Service) likelyAccount(ctx context.Context, wanted model.AccountPool, tenant model.Tenant) (string, error) {
	ledger, err := d.Lifecycle.Store.Ledger(ctx)
	if err != nil {
		return "", err
	}
	stock, err := d.Garden.Stock(ctx, ledger, d.Catalog.NamedAccounts())
	if err != nil {
		return "", fromGarden("the list of accounts", err)
	}
	if account := stock.Choose(wanted, tenant.Account); account != "" {
		return account, nil
	}
	return "", lifecycle.Refuse(lifecycle.Impossible, "the pool %s has no account for this tenant, so the provision would wait", wanted.Name())
}

func (d *Service) account(ctx context.Context, name string) (accountpool.Account, error) {
	all, err := d.Accounts(ctx)
	if err != nil {
		return accountpool.Account{}, err
	}
	for _, account := range all.Accounts {
		if account.Name == name {
			return account, nil
		}
	}
	return accountpool.Account{}, lifecycle.Refuse(lifecycle.NotFound, "no pool has an account %q; `trellis accounts list` shows them", name)
}
