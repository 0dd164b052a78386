package lifecycle

import (
	"context"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// ResumeDeletion restarts the automatic deletion of trials after it has stopped at its hourly limit.
// The limit still applies afterwards.
func (s *Service) ResumeDeletion(ctx context.Context, caller model.Caller) error {
	return s.transact(ctx, func(tx *storage.Tx) error {
		resumed, due, err := tx.ResumeDeletion()
		if err != nil || !resumed {
			return err
		}
		s.engine.EnqueueAfterCommit(tx, due)
		return s.recordTx(tx, nil, caller, model.ActionResumeDeletion, fmt.Sprintf("%d trials are due", len(due)))
	})
}
