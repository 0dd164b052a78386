package server

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// writeError sends a refusal to the caller. Any other error is only logged, because it may quote the database.
func (s *server) writeError(w http.ResponseWriter, route route, err error) {
	refusal, refused := errors.AsType[*model.RefusalError](err)
	if !refused {
		s.logger.Error("an admin request could not be served", "route", route.pattern, "error", err)
		refusal = &model.RefusalError{
			Reason:  model.RefusedInternalError,
			Message: "the database does not answer; the broker's log has the cause",
		}
	}
	status := adminapi.HTTPStatus(refusal)
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="trellis"`)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "5")
	}
	writeJSON(w, status, adminapi.Error{Description: refusal.Message, Reason: refusal.Reason})
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	writeHeader(w, status, "application/json")
	_ = json.NewEncoder(w).Encode(body) // it fails only if the caller has hung up
}

func writeBytes(w http.ResponseWriter, status int, contentType string, body []byte) {
	writeHeader(w, status, contentType)
	_, _ = w.Write(body) // it fails only if the caller has hung up
}

func writeHeader(w http.ResponseWriter, status int, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
}
