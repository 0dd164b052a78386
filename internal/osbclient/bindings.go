package osbclient

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/pivotal-cf/brokerapi/v10/domain"
)

// Binding is a binding as the broker returns it.
type Binding struct {
	Credentials struct {
		Kubeconfig string `json:"kubeconfig"`
		Server     string `json:"server"`
		ExpiresAt  string `json:"expires_at"`
	} `json:"credentials"`
	Metadata   json.RawMessage `json:"metadata,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
}

func bindingPath(instanceID, id string) string {
	return instancePath(instanceID) + "/service_bindings/" + url.PathEscape(id)
}

// Bind creates a binding. The request's service and plan are filled in from the instance.
func (c Client) Bind(ctx context.Context, instanceID, id string, request Request) (Binding, error) {
	instance, err := c.Fetch(ctx, instanceID)
	if err != nil {
		return Binding{}, err
	}
	request.ServiceID, request.PlanID = instance.ServiceID, instance.PlanID
	return call[Binding](ctx, c, http.MethodPut, bindingPath(instanceID, id), &request)
}

// FetchBinding returns a binding that has not expired.
func (c Client) FetchBinding(ctx context.Context, instanceID, id string) (Binding, error) {
	return call[Binding](ctx, c, http.MethodGet, bindingPath(instanceID, id), nil)
}

// BindingStatus polls a binding once.
func (c Client) BindingStatus(ctx context.Context, instanceID, id string) (domain.LastOperation, error) {
	return call[domain.LastOperation](ctx, c, http.MethodGet, bindingPath(instanceID, id)+"/last_operation", nil)
}

// Unbind deletes a binding.
func (c Client) Unbind(ctx context.Context, instanceID, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, bindingPath(instanceID, id)+"?"+anyPlan, nil)
	return err
}
