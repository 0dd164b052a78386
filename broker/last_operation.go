package broker

import (
	"net/http"

	"github.com/pivotal-cf/brokerapi/v10/domain"

	"github.com/trellis-broker/trellis/internal/model"
)

type lastOperationResponse struct {
	domain.LastOperation
	InstanceUsable   *bool `json:"instance_usable,omitempty"`
	UpdateRepeatable *bool `json:"update_repeatable,omitempty"`
}

// lastOperation serves a platform's poll.
func (b *broker) lastOperation(w http.ResponseWriter, r *http.Request) error {
	path, err := pathOf(r.Context())
	if err != nil {
		return err
	}
	status, err := b.service.Poll(r.Context(), path.instance, model.Clip(r.URL.Query().Get("operation"), maxID))
	if err != nil {
		return err
	}
	response := lastOperationResponse{LastOperation: domain.LastOperation{Description: status.Description}}
	switch status.State {
	case model.InProgress:
		response.State = domain.InProgress
		w.Header().Set("Retry-After", retryAfter)
	case model.Succeeded:
		response.State = domain.Succeeded
	default:
		response.State = domain.Failed
		if status.Kind != model.Provision {
			response.InstanceUsable = &status.Usable
		}
		if status.Kind == model.Update {
			response.UpdateRepeatable = &status.Usable
		}
	}
	return writeJSON(w, http.StatusOK, response)
}
