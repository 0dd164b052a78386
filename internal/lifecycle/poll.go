package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Status is the answer to a platform's poll.
type Status struct {
	Kind        model.Kind
	State       model.OperationState
	Description string
	// Usable is true if the cluster still works after a failure.
	Usable bool
}

// Poll reports on an operation of the platform's. If operationID names none, it reports on the platform's latest.
func (s *Service) Poll(ctx context.Context, instanceID, operationID string) (Status, error) {
	instance, op, err := s.store.Poll(ctx, instanceID, operationID)
	if errors.Is(err, storage.ErrNotFound) {
		return Status{}, checkExists(instanceID, nil, err, model.RefusedInstanceNotFound)
	}
	if err != nil {
		return Status{}, err
	}
	return Status{
		Kind:        op.Kind,
		State:       op.State,
		Description: ForCustomer(s.Describe(instance, op)) + adviceForCustomer(op),
		Usable:      instance.Usable() && op.State != model.Superseded,
	}, nil
}

// adviceForCustomer tells a customer what to do about a failure that only the operator can resolve.
func adviceForCustomer(op *model.Operation) string {
	// A step without a reason was stored by a release that put this advice in the error itself.
	step := op.Current()
	if op.State != model.Failed || step == nil || step.Reason == "" || step.Reason.Owner() != model.OwnerOperator {
		return ""
	}
	return "; contact the operator of this service"
}

var errPaused = errors.New("the operator has paused all work")

// Describe says in a sentence how far an operation has come. Gardener's progress comes from the watch,
// so it is current without ever being stored.
func (s *Service) Describe(instance *model.Instance, op *model.Operation) string {
	if op.State == model.Succeeded {
		return string(op.Kind) + " succeeded"
	}
	if op.State != model.InProgress {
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
		detail = cmp.Or(progress, step.WaitingFor)
	}
	number, total := s.engine.Position(op.Kind, step.Name)
	return fmt.Sprintf("%s (step %d of %d): %s", step.Name, number, total, detail)
}
