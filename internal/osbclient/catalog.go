package osbclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/pivotal-cf/brokerapi/v10/domain"
	"github.com/pivotal-cf/brokerapi/v10/domain/apiresponses"

	"github.com/trellis-broker/trellis/internal/schema"
)

// Plan is a plan together with its service.
type Plan struct {
	domain.ServicePlan
	ServiceID, ServiceName string
}

// Catalog returns the catalog as it was sent, and its plans.
func (c Client) Catalog(ctx context.Context) (json.RawMessage, []Plan, error) {
	document, err := call[json.RawMessage](ctx, c, http.MethodGet, "/v2/catalog", nil)
	if err != nil {
		return nil, nil, err
	}
	var catalog apiresponses.CatalogResponse
	if err := json.Unmarshal(document, &catalog); err != nil {
		return nil, nil, err
	}
	var plans []Plan
	for _, service := range catalog.Services {
		for _, plan := range service.Plans {
			plans = append(plans, Plan{plan, service.ID, service.Name})
		}
	}
	return document, plans, nil
}

// Plan finds a plan by its name, by SERVICE/NAME or by its id.
func (c Client) Plan(ctx context.Context, name string) (Plan, error) {
	_, plans, err := c.Catalog(ctx)
	if err != nil {
		return Plan{}, err
	}
	var found []Plan
	var names []string
	for _, plan := range plans {
		names = append(names, plan.Name)
		if name == plan.Name || name == plan.ID || name == plan.ServiceName+"/"+plan.Name {
			found = append(found, plan)
		}
	}
	switch len(found) {
	case 0:
		return Plan{}, errors.New("plan " + schema.NotOffered(name, "", names))
	case 1:
		return found[0], nil
	default:
		return Plan{}, fmt.Errorf("several services have a plan %q; write it as %s/%s", name, found[0].ServiceName, name)
	}
}
