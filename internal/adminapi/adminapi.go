// Package adminapi defines the operator's API. Its source is openapi.yaml, from which `make generate`
// writes the types and the client's methods in api.gen.go, and the routes of package server.
// The JSON is public: add to it, and never rename.
package adminapi

import (
	_ "embed"
	"net/http"

	"github.com/trellis-broker/trellis/internal/model"
)

// OpenAPIFile is the content of openapi.yaml.
//
//go:embed openapi.yaml
var OpenAPIFile string

// HTTPStatus returns the status with which the admin API and the console answer a refusal.
func HTTPStatus(refusal *model.RefusalError) int {
	switch refusal.Class() {
	case model.ClassUnauthenticated:
		return http.StatusUnauthorized
	case model.ClassForbidden:
		return http.StatusForbidden
	case model.ClassTooManyRequests:
		return http.StatusTooManyRequests
	case model.ClassNotFound, model.ClassGone:
		return http.StatusNotFound
	case model.ClassBusy, model.ClassConflict:
		return http.StatusConflict
	case model.ClassImpossible, model.ClassStaleMaintenance:
		return http.StatusUnprocessableEntity
	case model.ClassUnreachable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}
