// Package lifecycle holds the use cases that the OSB and admin APIs share. Each decides in one
// transaction whether a request may go ahead, and stores the operation that carries it out.
package lifecycle

import (
	"context"
	"errors"
	"log/slog"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/keyring"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/telemetry"
	"github.com/trellis-broker/trellis/storage"
)

// Service runs the use cases. Its methods return a *RefusalError for a request that is at fault, and
// any other error when the broker is.
type Service struct {
	Store  *storage.Store
	Engine *engine.Engine
	Plans  *catalog.Registry
	Access Access
	Keys   *keyring.Keyring
	Watch  Watch
	// Dashboards makes no links unless the broker has a public URL.
	Dashboards Dashboards
	// MaxDeletions is how many trials may be deleted automatically in an hour.
	MaxDeletions int
	Telemetry    *telemetry.Telemetry
	Logger       *slog.Logger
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
	err := s.Store.Transact(ctx, decision)
	for try := 0; try < 2 && errors.Is(err, storage.ErrDuplicate); try++ {
		err = s.Store.Transact(ctx, decision)
	}
	return err
}

// begin stores a new operation for a locked instance, in place of any that is running, and has a worker look.
func (s *Service) begin(ctx context.Context, tx *storage.Tx, instance *model.Instance, op model.Operation) (Accepted, error) {
	accepted, err := s.store(ctx, tx, instance, op)
	if err != nil {
		return Accepted{}, err
	}
	return accepted, s.Engine.EnqueueTx(ctx, tx, instance.RuntimeID)
}

func (s *Service) store(ctx context.Context, tx *storage.Tx, instance *model.Instance, op model.Operation) (Accepted, error) {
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
	tx.AfterCommit(func() { s.Telemetry.OperationEnded(instance, op) })
	return tx.SaveOperation(op)
}
