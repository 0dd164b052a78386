package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/storage"
)

// stepTime is how long one run of a step may take.
const stepTime = 20 * time.Second

// holding returns the context for one run of a step, and renews the lease for as long as that takes.
// The context ends before the lease can: a replica that is frozen, or cut off from the database,
// has stopped calling others by the time that its runtime is taken over.
func (t *turn) holding(parent context.Context) (ctx context.Context, stop func()) {
	ctx, lose := context.WithCancelCause(parent)
	sure := func(since time.Time) time.Duration { return t.config.Lease*9/10 - time.Since(since) }
	lapse := time.AfterFunc(sure(t.renewedAt), func() { lose(storage.ErrLeaseLost) })
	var heart sync.WaitGroup
	heart.Go(func() {
		for sleep(ctx, t.config.Lease/4) {
			asked := time.Now()
			err := t.transact(ctx, func(_ context.Context, tx *storage.Tx) error { return tx.Renew(t.lease, t.config.Lease) })
			if errors.Is(err, storage.ErrLeaseLost) {
				lose(err)
			} else if err == nil {
				t.renewedAt = asked
				lapse.Reset(sure(asked))
			}
		}
	})
	return ctx, func() {
		lapse.Stop()
		lose(nil)
		heart.Wait()
	}
}
