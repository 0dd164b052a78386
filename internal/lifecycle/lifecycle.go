// Package lifecycle holds every use case that changes something or hands out a credential, for platforms
// and for operators. Each decides in one transaction whether a request may go ahead, and stores the
// operation that carries it out.
package lifecycle

import (
	"context"
	"errors"
	"log/slog"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/keyring"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Service runs the use cases. Its methods return a *model.RefusalError for a request that they refuse.
// Any other error is the broker's own failure.
//
// The operators' use cases take the id of a runtime or of its instance. They check no role.
type Service struct {
	store        *storage.Store
	engine       *engine.Engine
	plans        *catalog.Registry
	garden       *garden.Client
	accounts     *lookup.Accounts
	drift        *drift.Detector
	access       Access
	watch        Watch
	keys         *keyring.Keyring
	dashboards   Dashboards
	maxDeletions int
	observer     Observer
	logger       *slog.Logger
}

// Options is what a Service needs.
type Options struct {
	Store    *storage.Store
	Engine   *engine.Engine
	Plans    *catalog.Registry
	Garden   *garden.Client
	Accounts *lookup.Accounts
	Drift    *drift.Detector
	Access   Access
	Watch    Watch
	Keys     *keyring.Keyring
	// Dashboards makes no links unless the broker has a public URL.
	Dashboards Dashboards
	// MaxDeletions is how many trials may be deleted automatically in an hour.
	MaxDeletions int
	Observer     Observer
	Logger       *slog.Logger
}

// New returns a Service.
func New(o Options) *Service {
	return &Service{
		store:        o.Store,
		engine:       o.Engine,
		plans:        o.Plans,
		garden:       o.Garden,
		accounts:     o.Accounts,
		drift:        o.Drift,
		access:       o.Access,
		watch:        o.Watch,
		keys:         o.Keys,
		dashboards:   o.Dashboards,
		maxDeletions: o.MaxDeletions,
		observer:     o.Observer,
		logger:       o.Logger,
	}
}

// Catalog returns the services and plans as they are now.
func (s *Service) Catalog() *catalog.Snapshot { return s.plans.Current() }

// Observer is told of each operation that a use case ends, for metrics and traces.
type Observer interface {
	OperationEnded(*model.Instance, *model.Operation)
}

// Watch answers from what is known of the Shoots, without waiting on anything.
type Watch interface {
	// Progress describes Gardener's work on a generation, or fails while the garden is unreachable.
	Progress(instance *model.Instance, generation int64) (string, error)
	// Strays reports whether a field that is changed behind the parameters' back may not be as in spec.
	Strays(instance *model.Instance, spec model.Spec, field model.Field) bool
}

// Accepted is the answer to a request for a change.
type Accepted struct {
	// OperationID is empty when there was nothing left to do.
	OperationID string
	// Instance is as a provision or an update has left it.
	Instance *model.Instance
}

// decide runs a use case's transaction. Two requests can both find that an id is free; the
// database then lets only one insert it, and the other decides again in the light of the first.
func (s *Service) decide(ctx context.Context, decision func(*storage.Tx) error) error {
	err := s.store.Transact(ctx, decision)
	for try := 0; try < 2 && errors.Is(err, storage.ErrDuplicate); try++ {
		err = s.store.Transact(ctx, decision)
	}
	return err
}

// begin stores a new operation for a locked instance, in place of any that is running, and has a worker look.
func (s *Service) begin(ctx context.Context, tx *storage.Tx, instance *model.Instance, op model.Operation) (Accepted, error) {
	accepted, err := s.storeOperation(ctx, tx, instance, op)
	if err != nil {
		return Accepted{}, err
	}
	return accepted, s.engine.EnqueueTx(ctx, tx, instance.RuntimeID)
}

func (s *Service) storeOperation(ctx context.Context, tx *storage.Tx, instance *model.Instance, op model.Operation) (Accepted, error) {
	if instance.Busy() {
		running, err := tx.Operation(ctx, instance.LatestOperationID)
		if err != nil {
			return Accepted{}, err
		}
		if err := s.end(tx, instance, running, model.Superseded, "superseded by a request to "+string(op.Kind)+" the instance"); err != nil {
			return Accepted{}, err
		}
	}
	instance.Begin(&op, tx.Now)
	save := tx.SaveState
	if op.Kind == model.Provision {
		save = tx.SaveInstance
	}
	if err := save(instance); err != nil {
		return Accepted{}, err
	}
	return Accepted{OperationID: op.ID}, tx.CreateOperation(&op)
}

// end stores that a running operation has been ended from outside. The caller saves the instance.
func (s *Service) end(tx *storage.Tx, instance *model.Instance, op *model.Operation, state model.OperationState, cause string) error {
	instance.Finish(op, state, cause, tx.Now)
	tx.AfterCommit(func() { s.observer.OperationEnded(instance, op) })
	return tx.SaveOperation(op)
}
