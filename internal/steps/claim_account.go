package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// claimLimit gives an operator a day to add an account.
const claimLimit = 24 * time.Hour

// claimAccount chooses the cloud account of a runtime whose plan draws on a pool. The claim is
// stored before any Shoot is made, and holds until Release_Account.
type claimAccount struct{ Deps }

func (claimAccount) Name() string { return "Claim_Account" }

func (claimAccount) Needless(task *engine.Task) bool {
	return task.Desired().Spec.AccountPool.Type == "" || task.Instance.AccountClaim.Account != ""
}

func (s claimAccount) Run(ctx context.Context, task *engine.Task) engine.Result {
	if s.Needless(task) {
		return engine.Done()
	}
	wanted, stock := task.Desired().Spec.AccountPool, accountpool.Stock{Named: s.NamedAccounts}
	var err error
	if stock.Bindings, err = s.Garden.Accounts(ctx); err == nil && wanted.Dedicated {
		stock.Shoots, err = s.Garden.Use(ctx)
	}
	if err != nil {
		return gardenError(fmt.Errorf("listing the cloud accounts: %w", err))
	}
	return engine.Decide(func(ctx context.Context, tx *storage.Tx, instance *model.Instance) (_ engine.Result, err error) {
		if stock.Ledger, err = tx.LockLedger(ctx); err != nil {
			return engine.Result{}, err
		}
		account := stock.Choose(wanted, instance.Tenant.Account)
		if account == "" {
			instance.AccountClaim.AwaitsPool, instance.Status.Trouble = wanted.Name(), "the account pool "+wanted.Name()+" has no account for it"
			return engine.Wait("no cloud account is free for this plan; the cluster is built as soon as the operator adds one", claimLimit), nil
		}
		instance.AccountClaim = model.AccountClaim{Account: account, Dedicated: wanted.Dedicated}
		if _, assigned := stock.Accounts[account]; wanted.Dedicated && !assigned {
			err = tx.AssignAccount(account, instance.Tenant.Account)
		}
		return engine.Done(), err
	})
}
