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

// Inventory returns all pooled accounts. It does not call the garden if no plan has a pool and no account is claimed.
func (a *Accounts) Inventory(ctx context.Context) (accountpool.Inventory, error) {
	ledger, err := a.store.Ledger(ctx)
	if err != nil {
		return accountpool.Inventory{}, err
	}
	if len(a.catalog.Pools()) == 0 && len(ledger.Accounts) == 0 {
		return accountpool.Inventory{Ledger: ledger}, nil
	}
	inventory, err := a.garden.Inventory(ctx, ledger, a.catalog.NamedAccounts())
	return inventory, GardenRefusal("the list of accounts", err)
}

// Find returns one pooled account.
func (a *Accounts) Find(ctx context.Context, name string) (accountpool.Account, error) {
	inventory, err := a.Inventory(ctx)
	if err != nil {
		return accountpool.Account{}, err
	}
	for _, account := range inventory.List() {
		if account.Name == name {
			return account, nil
		}
	}
	return accountpool.Account{}, model.Refuse(model.RefusedAccountNotFound,
		"no pool has an account %q; `trellis accounts list` shows them", name)
}
