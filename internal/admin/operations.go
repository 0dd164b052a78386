package admin

import (
	"net/http"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func (a *API) getOperation(r *http.Request) (Operation, error) {
	const unknown = "there is no operation %q; a runtime's status lists its operations"
	id := r.PathValue("id")
	if !storable(id) {
		return Operation{}, notFound(storage.ErrNotFound, unknown, id)
	}
	op, err := a.Service.Store.Operation(r.Context(), id)
	if err != nil {
		return Operation{}, notFound(err, unknown, id)
	}
	instance, err := a.Service.Store.Runtime(r.Context(), op.RuntimeID)
	if err != nil {
		return Operation{}, err
	}
	return a.operation(instance, op), nil
}

func (a *API) operation(instance *model.Instance, op *model.Operation) Operation {
	view := Operation{
		ID: op.ID, InstanceID: instance.ID, RuntimeID: op.RuntimeID, Kind: op.Kind, Origin: op.Caller.Origin, RequestedBy: op.Caller.User,
		State: op.State, Description: a.Service.Describe(instance, op), CreatedAt: op.CreatedAt, FinishedAt: op.FinishedAt,
		Steps: make([]Step, len(op.Steps)),
	}
	for i, step := range op.Steps {
		view.Steps[i] = Step{
			Name: step.Name, State: step.State, StartedAt: step.StartedAt, EndedAt: step.EndedAt, Attempts: step.Attempts, Error: step.Error,
		}
	}
	return view
}
