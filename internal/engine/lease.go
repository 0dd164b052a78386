package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/storage"
)

// withLease returns the context for one run of a step, and renews the lease until stop is called.
// The context is cancelled before the lease can run out. So a replica that is frozen, or cut off from
// the database, has stopped making calls by the time that another takes its runtime over.
func (r *reconciler) withLease(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	remaining := func(renewedAt time.Time) time.Duration { return r.config.Lease*9/10 - time.Since(renewedAt) }
	expiry := time.AfterFunc(remaining(r.renewedAt), func() { cancel(storage.ErrLeaseLost) })
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for sleep(ctx, r.config.Lease/4) {
			asked := time.Now()
			err := r.transact(ctx, func(_ context.Context, tx *storage.Tx) error { return tx.Renew(r.lease, r.config.Lease) })
			if errors.Is(err, storage.ErrLeaseLost) {
				cancel(err)
			} else if err == nil {
				r.renewedAt = asked
				expiry.Reset(remaining(asked))
			}
		}
	})
	return ctx, func() {
		expiry.Stop()
		cancel(nil)
		renewer.Wait()
	}
}
