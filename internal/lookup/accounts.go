package lookup

import (
	"context"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Accounts finds the pooled cloud accounts, from the database's ledger and the garden's bindings.
type Accounts struct {
	store   *storage.Store
	garden  *garden.Client
	catalog *catalog.Catalog
}

// NewAccounts returns the accounts of a catalog's pools.
func NewAccounts(store *storage.Store, garden *garden.Client, catalog *catalog.Catalog) *Accounts {
	return &Accounts{store: store, garden: garden, catalog: catalog}
}

// Stock returns all pooled accounts. It does not call the garden if no plan has a pool and no account is claimed.
func (a *Accounts) Stock(ctx context.Context) (accountpool.Stock, error) {
	ledger, err := a.store.Ledger(ctx)
	if err != nil {
		return accountpool.Stock{}, err
	}
	if len(a.catalog.Pools()) == 0 && len(ledger.Accounts) == 0 {
		return accountpool.Stock{Ledger: ledger}, nil
	}
	stock, err := a.garden.Stock(ctx, ledger, a.catalog.NamedAccounts())
	return stock, GardenRefusal("the list of accounts", err)
}

// Find returns one pooled account.
func (a *Accounts) Find(ctx context.Context, name string) (accountpool.Account, error) {
	stock, err := a.Stock(ctx)
	if err != nil {
		return accountpool.Account{}, err
	}
	for _, account := range stock.List() {
		if account.Name == name {
			return account, nil
		}
	}
	return accountpool.Account{}, model.Refuse(model.RefusedAccountNotFound,
		"no pool has an account %q; `trellis accounts list` shows them", name)
}
