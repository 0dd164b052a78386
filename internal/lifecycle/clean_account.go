package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// CleanAccount marks a released dedicated account as clean, so that the next tenant may claim it.
// It returns the account as it was before.
func (s *Service) CleanAccount(ctx context.Context, name string, caller model.Caller) (accountpool.Account, error) {
	before, err := s.accounts.Find(ctx, name)
	if err != nil {
		return before, err
	}
	if before.State == accountpool.Dirty && before.Clusters > 0 {
		return before, model.Refuse(model.RefusedAccountInUse,
			"the account %q still has Shoots (%d); it is not clean until they are gone", name, before.Clusters)
	}
	return before, s.transact(ctx, func(tx *storage.Tx) error {
		ledger, err := tx.LockLedger(ctx)
		if err != nil {
			return err
		}
		account, recorded := ledger.Accounts[name]
		switch {
		case !recorded:
			return model.Refuse(model.RefusedAccountNotReleased,
				"the broker has not released the account %q; if it has the label dirty, take that off in the garden",
				name)
		case !account.Dirty:
			return model.Refuse(model.RefusedAccountInUse,
				"the account %q is still in use by tenant %q", name, account.Tenant)
		}
		waiting, err := tx.AwaitingAccounts()
		if err != nil {
			return err
		}
		s.engine.EnqueueAfterCommit(tx, waiting)
		if err := tx.FreeAccount(name); err != nil {
			return err
		}
		return s.recordTx(tx, nil, caller, model.ActionCleanAccount, name+", last of tenant "+account.Tenant)
	})
}
