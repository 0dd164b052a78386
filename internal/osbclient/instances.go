package osbclient

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/pivotal-cf/brokerapi/v10/domain"
)

// Request is the body of a provision, an update or a bind.
type Request struct {
	ServiceID       string                  `json:"service_id"`
	PlanID          string                  `json:"plan_id,omitempty"`
	Organization    string                  `json:"organization_guid,omitempty"`
	Space           string                  `json:"space_guid,omitempty"`
	Parameters      json.RawMessage         `json:"parameters,omitempty"`
	Context         json.RawMessage         `json:"context,omitempty"`
	MaintenanceInfo *domain.MaintenanceInfo `json:"maintenance_info,omitempty"`
	Predecessor     string                  `json:"predecessor_binding_id,omitempty"`
}

// Started is the answer to a change. Operation is empty if there was nothing to do.
type Started struct {
	Operation string `json:"operation"`
}

// Instance is an instance as the broker returns it.
type Instance struct {
	ServiceID       string                  `json:"service_id"`
	PlanID          string                  `json:"plan_id"`
	Parameters      json.RawMessage         `json:"parameters"`
	MaintenanceInfo *domain.MaintenanceInfo `json:"maintenance_info,omitempty"`
	Metadata        json.RawMessage         `json:"metadata,omitempty"`
}

const async = "?accepts_incomplete=true"

// anyPlan fills the parameters that a deletion requires. Trellis ignores them, and a failed instance
// cannot be fetched to learn the real ones.
const anyPlan = "service_id=-&plan_id=-"

// Provision creates an instance.
func (c Client) Provision(ctx context.Context, id string, request Request) (Started, error) {
	return call[Started](ctx, c, http.MethodPut, instancePath(id)+async, &request)
}

// Update changes an instance. Without a plan in the request it keeps its own.
func (c Client) Update(ctx context.Context, id string, request Request) (Started, error) {
	instance, err := c.Fetch(ctx, id)
	if err != nil {
		return Started{}, err
	}
	request.ServiceID = instance.ServiceID
	return call[Started](ctx, c, http.MethodPatch, instancePath(id)+async, &request)
}

// Fetch returns an instance whose provisioning has succeeded.
func (c Client) Fetch(ctx context.Context, id string) (Instance, error) {
	return call[Instance](ctx, c, http.MethodGet, instancePath(id), nil)
}

// Deprovision deletes an instance.
func (c Client) Deprovision(ctx context.Context, id string) (Started, error) {
	return call[Started](ctx, c, http.MethodDelete, instancePath(id)+async+"&"+anyPlan, nil)
}

// Status polls an operation once. An empty operation means the instance's latest.
func (c Client) Status(ctx context.Context, id, operation string) (domain.LastOperation, error) {
	path := instancePath(id) + "/last_operation?operation=" + url.QueryEscape(operation)
	return call[domain.LastOperation](ctx, c, http.MethodGet, path, nil)
}

// Wait polls until an operation has ended, and passes each description to show. Like a
// platform, it keeps polling through a restart of the broker.
func (c Client) Wait(
	ctx context.Context, id, operation string, show func(description string),
) (domain.LastOperation, error) {
	answered := operation != ""
	for {
		status, err := c.Status(ctx, id, operation)
		refusal, refused := errors.AsType[*StatusError](err)
		switch {
		case err == nil && status.State != domain.InProgress:
			return status, nil
		case err == nil:
			answered = true
			show(status.Description)
		case !answered, ctx.Err() != nil, refused && refusal.Status < http.StatusInternalServerError:
			return status, err
		default:
			show("the broker does not answer; still waiting")
		}
		select {
		case <-ctx.Done():
			return status, ctx.Err()
		case <-time.After(500 * time.Millisecond):
		}
	}
}
