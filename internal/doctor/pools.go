package doctor

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/storage"
)

// pools checks each pool that the catalog draws on, and so nothing if there is none.
func (c Checker) pools(ctx context.Context, inspection storage.Inspection, identity string) (checks []Check) {
	const name = "account pools"
	if c.CatalogErr != nil || len(c.Catalog.Pools()) == 0 {
		return nil
	}
	if inspection.Known == 0 || identity == "" {
		return []Check{skipped(name, "the database and the garden")}
	}
	stock, err := c.Garden.Stock(ctx, inspection.Ledger, c.Catalog.NamedAccounts())
	if err != nil {
		return []Check{failed(name, err, "let the broker list and watch CredentialsBindings, as the role trellis-project does")}
	}
	pools := c.Catalog.Pools()
	for i, pool := range stock.Summarise(pools) {
		check := passed("account pool "+pool.Pool, "%d of %d accounts can take a new tenant; %d dirty; %d provisionings wait",
			pool.Available, pool.Accounts, pool.Dirty, pool.Waiting)
		if pool.Exhausted() {
			check.Status, check.Remedy = Warning, fmt.Sprintf("add a CredentialsBinding with the labels hyperscalerType=%s and shared=true", pools[i].Type)
			if pools[i].Dedicated {
				check.Remedy = fmt.Sprintf("add a CredentialsBinding with the label hyperscalerType=%s, or clean a dirty one and run `trellis accounts clean`", pools[i].Type)
			}
			if pool.Waiting > 0 {
				check.Status = Failed
			}
		}
		checks = append(checks, check)
	}
	return checks
}
