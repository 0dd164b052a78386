package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// CleanAccount takes an operator's word that a dedicated account holds nothing of its last tenant's.
func (s *Service) CleanAccount(ctx context.Context, name string, caller model.Caller) error {
	return s.decide(ctx, func(tx *storage.Tx) error {
		ledger, err := tx.LockLedger(ctx)
		if err != nil {
			return err
		}
		switch account, recorded := ledger.Accounts[name]; {
		case !recorded:
			return Refuse(Impossible, "the broker has not released the account %q; if it has the label dirty, take that off in the garden", name)
		case !account.Dirty:
			return Refuse(Impossible, "the account %q is still in use by tenant %q", name, account.Tenant)
		}
		waiting, err := tx.AwaitingAccounts()
		if err != nil {
			return err
		}
		s.Engine.EnqueueAfterCommit(tx, waiting)
		if err := tx.FreeAccount(name); err != nil {
			return err
		}
		return s.RecordIn(tx, nil, caller, model.ActionCleanAccount, name+", last of tenant "+ledger.Accounts[name].Tenant)
	})
}
