// Package admin serves the operator's API and the probes, and holds the command line's client of it.
package admin

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/garden"
	"github.com/trellis-broker/trellis/internal/lifecycle"
)

// API is the admin port.
type API struct {
	Service    *lifecycle.Service
	Garden     *garden.Client
	Authorized auth.Check
	// Draining is closed when the process has been told to stop.
	Draining <-chan struct{}
	Logger   *slog.Logger
}

// Handler returns the admin port's routes.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { write(w, http.StatusOK, Message{"alive"}) })
	mux.HandleFunc("GET /readyz", a.ready)
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.Handle("POST /v1/keys/rotate", guarded(a, http.StatusOK, a.rotateKeys))
	mux.Handle("GET /v1/runtimes", guarded(a, http.StatusOK, a.listRuntimes))
	mux.Handle("GET /v1/runtimes/{instance_id}", guarded(a, http.StatusOK, a.getRuntime))
	mux.Handle("POST /v1/runtimes/{instance_id}/migrate", guarded(a, http.StatusAccepted, a.migrate))
	mux.Handle("GET /v1/operations/{id}", guarded(a, http.StatusOK, a.getOperation))
	mux.Handle("/", guarded(a, http.StatusOK, func(*http.Request) (Message, error) {
		return Message{}, &lifecycle.RefusalError{Reason: lifecycle.NotFound, Message: "the admin API has no such route; begin with GET /v1/runtimes"}
	}))
	return mux
}

// ready ignores the garden, since requests are accepted without it. With ?exclude=database it
// ignores that too, for a load balancer that should pass on our 503 and not refuse connections.
func (a *API) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	select {
	case <-a.Draining:
		write(w, http.StatusServiceUnavailable, Message{"stopping"})
	default:
		if r.URL.Query().Get("exclude") != "database" && a.Service.Store.Ping(ctx) != nil {
			write(w, http.StatusServiceUnavailable, Message{"the database does not answer"})
			return
		}
		write(w, http.StatusOK, Message{"ready"})
	}
}

var statuses = map[lifecycle.Reason]int{
	lifecycle.Invalid:     http.StatusBadRequest,
	lifecycle.NotFound:    http.StatusNotFound,
	lifecycle.Busy:        http.StatusConflict,
	lifecycle.Impossible:  http.StatusUnprocessableEntity,
	lifecycle.Unreachable: http.StatusServiceUnavailable,
}

// guarded serves a function of the request to the holder of the admin token.
func guarded[T any](a *API, success int, serve func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if a.Authorized(r) != nil {
			w.Header().Set("WWW-Authenticate", `Bearer realm="trellis"`)
			write(w, http.StatusUnauthorized, Message{"the bearer token is missing or wrong; send the broker's TRELLIS_ADMIN_TOKEN"})
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), 20*time.Second)
		defer cancel()
		reply, err := serve(r.WithContext(ctx))
		refusal, refused := errors.AsType[*lifecycle.RefusalError](err)
		switch {
		case refused:
			write(w, statuses[refusal.Reason], Message{refusal.Message})
		case err != nil:
			a.Logger.Error("an admin request could not be served", "route", r.Pattern, "error", err)
			write(w, http.StatusServiceUnavailable, Message{"the database does not answer; the broker's log has the cause"})
		default:
			write(w, success, reply)
		}
	}
}

func write[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the caller has hung up
}
