package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/internal/steps"
	"github.com/trellis-broker/trellis/storage"
)

// OperationQuery asks for a page of operations. Runtime is an instance id or a runtime id.
type OperationQuery struct {
	Runtime string
	Kind    model.Kind
	State   model.OperationState
	Paging
}

// OperationList is one page of operations, the newest first. NextCursor is empty on the last.
type OperationList struct {
	Operations []Operation `json:"operations"`
	NextCursor string      `json:"next_cursor,omitempty"`
}

// Operation is one run of a flow.
type Operation struct {
	ID          string               `json:"id"`
	InstanceID  string               `json:"instance_id"`
	RuntimeID   string               `json:"runtime_id"`
	Kind        model.Kind           `json:"kind"`
	Origin      model.Origin         `json:"origin"`
	RequestedBy string               `json:"requested_by,omitempty"`
	RequestID   string               `json:"request_id,omitempty"`
	TraceID     string               `json:"trace_id,omitempty"`
	State       model.OperationState `json:"state"`
	Description string               `json:"description"`
	// Percent is how far Gardener has come with a running operation.
	Percent    int32      `json:"percent,omitempty"`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
	// Steps have begun; one that was retried is there again. StepsToCome have not.
	Steps       []Step   `json:"steps"`
	StepsToCome []string `json:"steps_to_come,omitempty"`
	Retryable   bool     `json:"retryable"`
	// IfCancelled says, of a running operation, what Gardener would still do.
	IfCancelled string `json:"if_cancelled,omitempty"`
}

// Step is one step of an operation that has begun.
type Step struct {
	Name      string          `json:"name"`
	State     model.StepState `json:"state"`
	StartedAt time.Time       `json:"started_at"`
	EndedAt   time.Time       `json:"ended_at,omitzero"`
	Attempts  int             `json:"attempts"`
	// Error is the latest, and stays after the step has succeeded.
	Error string `json:"error,omitempty"`
}

// Cancellation is a cancelled operation, and what Gardener will still do.
type Cancellation struct {
	Operation   Operation `json:"operation"`
	Consequence string    `json:"consequence"`
}

// Operations returns a page of operations.
func (s *Service) Operations(ctx context.Context, query OperationQuery) (OperationList, error) {
	size, err := query.size()
	if err = cmp.Or(err, lookup.CheckOneOf("kind", query.Kind, model.Kinds()), lookup.CheckOneOf("state", query.State, model.OperationStates())); err != nil {
		return OperationList{}, err
	}
	page := storage.OperationPage{Before: query.Cursor, Size: size, Kind: query.Kind, State: query.State}
	if page.RuntimeID, err = s.runtimeID(ctx, query.Runtime); err != nil {
		return OperationList{}, err
	}
	operations, err := s.store.ListOperations(ctx, page)
	if err != nil {
		return OperationList{}, err
	}
	var runtimeIDs []string
	for _, op := range operations {
		runtimeIDs = append(runtimeIDs, op.RuntimeID)
	}
	instances, err := s.instances(ctx, runtimeIDs)
	if err != nil {
		return OperationList{}, err
	}
	list := OperationList{Operations: make([]Operation, len(operations))}
	for i, op := range operations {
		list.Operations[i] = s.operation(instances[op.RuntimeID], op)
	}
	if len(operations) == size {
		list.NextCursor = operations[size-1].ID
	}
	return list, nil
}

// instances returns those of the given runtimes that exist, by runtime id.
func (s *Service) instances(ctx context.Context, runtimeIDs []string) (map[string]*model.Instance, error) {
	found, err := s.store.Runtimes(ctx, runtimeIDs)
	byID := make(map[string]*model.Instance, len(found))
	for _, instance := range found {
		byID[instance.RuntimeID] = instance
	}
	return byID, err
}

// Operation returns an operation with its steps.
func (s *Service) Operation(ctx context.Context, id string) (Operation, error) {
	if !model.Storable(id) {
		return Operation{}, lookup.OperationNotFound(id)
	}
	op, err := s.store.Operation(ctx, id)
	if errors.Is(err, storage.ErrNotFound) {
		return Operation{}, lookup.OperationNotFound(id)
	} else if err != nil {
		return Operation{}, err
	}
	instance, err := s.store.Runtime(ctx, op.RuntimeID)
	if err != nil {
		return Operation{}, err
	}
	return s.operation(instance, op), nil
}

// Cancellation describes an operation that has just been cancelled.
func (s *Service) Cancellation(instance *model.Instance, op *model.Operation) Cancellation {
	return Cancellation{Operation: s.operation(instance, op), Consequence: steps.Aftermath(instance, op)}
}

func (s *Service) operation(instance *model.Instance, op *model.Operation) Operation {
	view := Operation{
		ID: op.ID, InstanceID: instance.ID, RuntimeID: op.RuntimeID, Kind: op.Kind,
		Origin: op.Caller.Origin, RequestedBy: op.Caller.User, RequestID: op.Caller.RequestID, TraceID: op.Caller.TraceID(),
		State: op.State, Description: s.rules.Describe(instance, op), CreatedAt: op.CreatedAt, FinishedAt: op.FinishedAt,
		Steps: make([]Step, len(op.Steps)), Retryable: s.rules.CheckRetry(instance, op) == nil,
	}
	for i, step := range op.Steps {
		view.Steps[i] = Step{
			Name: step.Name, State: step.State, StartedAt: step.StartedAt, EndedAt: step.EndedAt, Attempts: step.Attempts, Error: step.Error,
		}
	}
	if op.State == model.InProgress {
		view.IfCancelled = steps.Aftermath(instance, op)
		if watched, _ := s.garden.Watched(instance.RuntimeID, instance.ShootName); watched != nil && op.Generation > 0 {
			view.Percent = shoot.Percent(watched, op.Generation)
		}
	}
	if op.State == model.InProgress || view.Retryable {
		view.StepsToCome = s.flows.Steps(op.Kind)
		if current := op.Current(); current != nil {
			view.StepsToCome = view.StepsToCome[slices.Index(view.StepsToCome, current.Name)+1:]
		}
	}
	return view
}
