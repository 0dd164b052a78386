package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Status is what a platform's poll learns.
type Status struct {
	Kind        model.Kind
	State       model.OperationState
	Description string
	// Usable is whether the cluster still works after a failure.
	Usable bool
}

// Poll reports on one of the platform's operations, or on its latest if operationID is not one.
func (s *Service) Poll(ctx context.Context, instanceID, operationID string) (Status, error) {
	instance, op, err := s.store.Poll(ctx, instanceID, operationID)
	if errors.Is(err, storage.ErrNotFound) {
		return Status{}, checkExists(instanceID, nil, err, model.RefusedInstanceNotFound)
	}
	if err != nil {
		return Status{}, err
	}
	usable := instance.Usable() && op.State != model.Superseded
	return Status{Kind: op.Kind, State: op.State, Description: ForCustomer(s.Describe(instance, op)), Usable: usable}, nil
}

var errPaused = errors.New("the operator has paused all work")

// Describe says in a sentence how an operation stands. Gardener's progress comes from the watch,
// so it is current without ever being stored.
func (s *Service) Describe(instance *model.Instance, op *model.Operation) string {
	switch op.State {
	case model.Succeeded:
		return string(op.Kind) + " succeeded"
	case model.InProgress:
	default:
		return op.Error
	}
	progress, outage := s.watch.Progress(instance, op.Generation)
	if s.engine.Paused() {
		outage = errPaused
	}
	step := op.Current()
	if step == nil {
		if outage != nil {
			return "accepted; waiting, because " + outage.Error()
		}
		return "accepted; waiting for a worker"
	}
	detail := "running"
	switch {
	case outage != nil:
		detail = "waiting, because " + outage.Error()
	case step.State == model.StepBlocked:
		detail = "waiting, because " + step.Error
	case step.State == model.StepRetrying:
		detail = "trying again after an error: " + step.Error
	case step.State == model.StepWaiting:
		detail = cmp.Or(progress, step.Reason)
	}
	place, of := s.engine.Position(op.Kind, step.Name)
	return fmt.Sprintf("%s (step %d of %d): %s", step.Name, place, of, detail)
}
