// Package rollout upgrades many runtimes: canaries first, then one wave after another. Each upgrade
// is an operator's update. It is stored in the transaction that marks its target as running, so a crash
// neither loses nor repeats one.
//
// The decisions are pure functions: select.go chooses the runtimes and their waves, and decide.go says
// what a running rollout does next. reconcile.go reads what they need and stores what they return.
package rollout

import (
	"context"
	"log/slog"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Service runs rollouts. Its methods return a *model.RefusalError for a request that they refuse.
type Service struct {
	store    *storage.Store
	plans    *catalog.Registry
	garden   Garden
	upgrader Upgrader
	queue    Queue
	logger   *slog.Logger
	// changed wakes Run before its next tick.
	changed chan struct{}
}

// Options is what a Service needs.
type Options struct {
	Store    *storage.Store
	Plans    *catalog.Registry
	Garden   Garden
	Upgrader Upgrader
	Queue    Queue
	Logger   *slog.Logger
}

// Garden answers from the watch cache, without calling the garden.
type Garden interface {
	Watched(runtimeID, shootName string) (*gardener.Shoot, error)
	Outage() error
}

// Upgrader stores the operation that upgrades one locked instance.
type Upgrader interface {
	Upgrade(context.Context, *storage.Tx, *model.Instance, model.Upgrade, model.Caller) (operationID string, err error)
}

// Queue enqueues runtimes for the workers, as part of a transaction.
type Queue interface {
	EnqueueTx(ctx context.Context, tx *storage.Tx, class model.WorkClass, runtimeIDs ...string) error
}

// New returns a Service. It advances no rollout until Run is called.
func New(o Options) *Service {
	return &Service{
		store:    o.Store,
		plans:    o.Plans,
		garden:   o.Garden,
		upgrader: o.Upgrader,
		queue:    o.Queue,
		logger:   o.Logger,
		changed:  make(chan struct{}, 1),
	}
}

// checkSchema refuses to go on once a newer release has migrated the database. This replica
// could misread or overwrite what that release has stored.
func (s *Service) checkSchema(ctx context.Context) error {
	outdated, err := s.store.Outdated(ctx)
	if err != nil {
		return err
	}
	if outdated {
		return model.Refuse(model.RefusedReplicaOutdated,
			"a newer release has migrated the database, and only its replicas run rollouts; repeat the request in a moment")
	}
	return nil
}

// record stores an event about a rollout, and wakes Run once the transaction has committed.
// Action completes the sentence "the rollout was", such as "paused".
func (s *Service) record(tx *storage.Tx, rollout *model.Rollout, caller model.Caller, action string) error {
	tx.AfterCommit(func() {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	})
	detail := rollout.ID + " " + action
	if rollout.Reason != "" {
		detail += ": " + rollout.Reason
	}
	return engine.Record(tx, s.logger, nil, model.Event{Caller: caller, Action: model.ActionRollout, Detail: detail})
}
