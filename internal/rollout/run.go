package rollout

import (
	"context"
	"errors"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

const (
	// busyInterval is the time between passes while some rollout has work to do.
	busyInterval = 250 * time.Millisecond
	// idleInterval is how soon this replica notices a rollout that was created through another.
	idleInterval = 5 * time.Second
	// passTimeout bounds one pass over all open rollouts.
	passTimeout = 30 * time.Second
)

// Run advances rollouts until ctx ends. Every replica may run it, because a reconcile holds its rollout's lock.
func (s *Service) Run(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		anyOpen, err := s.reconcileAll(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.logger.Warn("rollouts are stopped until the database answers", "error", err)
		}
		failing = err != nil

		interval := idleInterval
		if anyOpen {
			interval = busyInterval
		}
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-time.After(interval):
		}
	}
}

// reconcileAll reconciles each open rollout once. A replica whose schema is outdated finds none open.
func (s *Service) reconcileAll(ctx context.Context) (anyOpen bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	ids, err := s.store.OpenRollouts(ctx)
	for _, id := range ids {
		failure := s.reconcile(ctx, id)
		if model.RefusalReason(failure) == model.RefusedReplicaOutdated {
			return false, err
		}
		err = errors.Join(err, failure)
	}
	return len(ids) > 0, err
}
