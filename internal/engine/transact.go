package engine

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/storage"
)

// txTimeout ends a transaction on a database that hangs, so that it can be tried again.
const txTimeout = 10 * time.Second

func (e *Engine) transact(ctx context.Context, work func(context.Context, *storage.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	return e.store.Transact(ctx, func(tx *storage.Tx) error { return work(ctx, tx) })
}

// retryTx repeats a transaction until it commits or ctx ends.
func (e *Engine) retryTx(ctx context.Context, work func(context.Context, *storage.Tx) error) {
	for e.transact(ctx, work) != nil {
		if !sleep(ctx, time.Second) {
			return
		}
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
