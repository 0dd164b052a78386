package steps

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/process"
	"github.com/trellis-broker/trellis/storage"
)

// releaseAccount gives up a runtime's claim once its Shoot is gone. The last to leave a dedicated
// account leaves it dirty, and keeps its claim for as long as any Shoot is still in there.
type releaseAccount struct{ Deps }

func (releaseAccount) Name() string { return "Release_Account" }

func (s releaseAccount) Run(ctx context.Context, task *process.Task) process.Result {
	claim := task.Instance.Claim
	if claim.Account == "" {
		return process.Done()
	}
	var shoots map[string]int
	if claim.Dedicated {
		var err error
		if shoots, err = s.Garden.Use(ctx); err != nil {
			return process.RetryOperationWithoutFail(fmt.Errorf("listing the account's Shoots: %w", err), retryInterval, retryLimit)
		}
	}
	return process.Decide(func(ctx context.Context, tx *storage.Tx, instance *model.Instance) (process.Result, error) {
		ledger, err := tx.LockLedger(ctx)
		if err != nil {
			return process.Result{}, err
		}
		if claim.Dedicated && ledger.Claims[claim.Account] == 1 {
			if shoots[claim.Account] > 0 { // which the customer's deletion need not wait for
				return process.RetryOperationWithoutFail(fmt.Errorf("the account %s still has a Shoot that is no instance's", claim.Account), retryLimit, 0), nil
			}
			if err := soil(tx, instance); err != nil {
				return process.Result{}, err
			}
		}
		instance.Claim = model.Claim{}
		task.Others, err = tx.AwaitingAccounts() // there is room where this one was
		return process.Done(), err
	})
}

func soil(tx *storage.Tx, instance *model.Instance) error {
	if err := tx.SoilAccount(instance.Claim.Account); err != nil {
		return err
	}
	return tx.RecordEvent(&model.Event{
		RuntimeID: instance.RuntimeID, InstanceID: instance.ID, Caller: model.Caller{Origin: model.Broker},
		Action: model.ActionReleaseAccount, Detail: instance.Claim.Account + ", of tenant " + instance.Tenant.Account,
	})
}
