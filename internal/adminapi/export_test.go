package adminapi

import (
	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/fleet"
)

// Roles returns the role that each route needs, by its pattern, less the one that answers 404.
func Roles() map[string]auth.Role {
	roles := map[string]auth.Role{}
	for _, route := range new(API).routes() {
		roles[route.pattern] = route.role
	}
	delete(roles, "/v1/")
	return roles
}

// Queries returns the names of the parameters that each list reads, by its pattern.
func Queries() map[string][]string {
	return map[string][]string{
		"GET /v1/runtimes":   runtimeQuery(new(fleet.RuntimeQuery)).names(),
		"GET /v1/operations": operationQuery(new(fleet.OperationQuery)).names(),
		"GET /v1/rollouts":   pagingQuery(new(fleet.Paging)).names(),
		"GET /v1/events":     eventQuery(new(fleet.EventQuery)).names(),
	}
}
