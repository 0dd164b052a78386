package broker

import (
	"net/http"

	"github.com/pivotal-cf/brokerapi/v10/domain"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
)

// fetchBinding serves GET on a binding.
func (b *broker) fetchBinding(w http.ResponseWriter, r *http.Request) error {
	bound, err := b.bindingOf(r)
	if err != nil {
		return err
	}
	if bound.State == model.Pending {
		return model.Refuse(model.RefusedBindingPending, "the binding is still being made; ask again in a few seconds")
	}
	response := responseFor(bound)
	response.Parameters = bound.Parameters
	return writeJSON(w, http.StatusOK, response)
}

// lastBindingOperation serves last_operation on a binding. A platform polls it if it missed the response to
// its bind.
func (b *broker) lastBindingOperation(w http.ResponseWriter, r *http.Request) error {
	bound, err := b.bindingOf(r)
	if err != nil {
		return err
	}
	if bound.State == model.Pending {
		w.Header().Set("Retry-After", retryAfter)
		return writeJSON(w, http.StatusOK, domain.LastOperation{
			State:       domain.InProgress,
			Description: "making the binding in the cluster",
		})
	}
	return writeJSON(w, http.StatusOK, domain.LastOperation{State: domain.Succeeded, Description: "bind succeeded"})
}

func (b *broker) bindingOf(r *http.Request) (lifecycle.Bound, error) {
	path, err := pathOf(r.Context())
	if err != nil {
		return lifecycle.Bound{}, err
	}
	return b.service.Binding(r.Context(), path.instance, path.bindingID)
}
