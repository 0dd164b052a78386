package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// releaseAccount gives up a runtime's claim once its Shoot is gone. The last to leave a dedicated
// account leaves it dirty, and keeps its claim for as long as any Shoot is still in there.
type releaseAccount struct{ Deps }

func (releaseAccount) Name() string { return "Release_Account" }

func (s releaseAccount) Run(ctx context.Context, task *engine.Task) engine.Result {
	claim := task.Instance.AccountClaim
	account := cmp.Or(claim.Account, task.Instance.Spec.Account)
	repooled := !claim.Dedicated && s.dedicatable(account)
	if claim.Account == "" && !repooled {
		return engine.Done()
	}
	var shoots map[string]int
	if claim.Dedicated {
		var err error
		if shoots, err = s.Garden.Use(ctx); err != nil {
			return engine.RetryOperationWithoutFail(fmt.Errorf("listing the account's Shoots: %w", err), retryInterval, retryLimit)
		}
	}
	return engine.Decide(func(ctx context.Context, tx *storage.Tx, instance *model.Instance) (engine.Result, error) {
		ledger, err := tx.LockLedger(ctx)
		if err != nil {
			return engine.Result{}, err
		}
		_, recorded := ledger.Accounts[account]
		last := claim.Dedicated && ledger.Claims[account] == 1
		if last && shoots[account] > 0 { // which the customer's deletion need not wait for
			return engine.RetryOperationWithoutFail(fmt.Errorf("the account %s still has a Shoot that is no instance's", account), retryLimit, 0), nil
		}
		if last || repooled && !recorded {
			if err := s.soil(tx, instance, account); err != nil {
				return engine.Result{}, err
			}
		}
		instance.AccountClaim = model.AccountClaim{}
		task.Others, err = tx.AwaitingAccounts() // there is room where this one was
		return engine.Done(), err
	})
}

// dedicatable reports whether an account that was named or shared when a cluster came is in a
// dedicated pool now, and would go to the next tenant with whatever that cluster leaves behind.
func (s releaseAccount) dedicatable(account string) bool {
	bindings, _ := s.Garden.WatchedAccounts()
	return slices.ContainsFunc(bindings, func(b accountpool.Binding) bool { return b.Name == account && !b.Shared && b.Tenant == "" })
}

func (s releaseAccount) soil(tx *storage.Tx, instance *model.Instance, account string) error {
	if err := tx.MarkAccountDirty(account, instance.Tenant.Account); err != nil {
		return err
	}
	return engine.Record(tx, s.Logger, instance, model.Event{
		Caller: model.Caller{Origin: model.Broker}, Action: model.ActionReleaseAccount, Detail: account + ", of tenant " + instance.Tenant.Account,
	})
}
