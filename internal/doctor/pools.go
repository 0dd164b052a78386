package doctor

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// pools returns one check for each account pool that the catalog uses.
func (c Checker) pools(ctx context.Context, inspection storage.Inspection, identity string) (checks []Check) {
	const name = "account pools"
	if c.CatalogErr != nil || len(c.Catalog.Pools()) == 0 {
		return nil
	}
	if inspection.Known == 0 || identity == "" {
		return []Check{skipped(name, "the database and the garden")}
	}
	inventory, err := c.Garden.Inventory(ctx, inspection.Ledger, c.Catalog.NamedAccounts())
	if err != nil {
		const remedy = "let the broker list and watch CredentialsBindings, as the role trellis-project does"
		return []Check{failed(name, err, remedy)}
	}
	pools := c.Catalog.Pools()
	for i, summary := range inventory.Summarise(pools) {
		checks = append(checks, checkPool(pools[i], summary))
	}
	return checks
}

// checkPool warns of an exhausted pool, and fails it if a provisioning is waiting for an account.
func checkPool(pool model.AccountPool, summary accountpool.Summary) Check {
	check := passed("account pool "+summary.Pool, "%d of %d accounts can take a new tenant; %d dirty; %d provisionings wait",
		summary.Available, summary.Accounts, summary.Dirty, summary.Waiting)
	if !summary.Exhausted() {
		return check
	}
	check.Status = Warning
	if summary.Waiting > 0 {
		check.Status = Failed
	}
	check.Remedy = fmt.Sprintf("add a CredentialsBinding with the labels hyperscalerType=%s and shared=true", pool.Type)
	if pool.Dedicated {
		check.Remedy = fmt.Sprintf("add a CredentialsBinding with the label hyperscalerType=%s, "+
			"or clean a dirty one and run `trellis accounts clean`", pool.Type)
	}
	return check
}
