// Package adminapi serves the operator's API and the probes, and holds the command line's client of it.
package adminapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/rollout"
	"github.com/trellis-broker/trellis/internal/telemetry"
)

// API is the admin port, less the console.
type API struct {
	Fleet     *fleet.Service
	Lifecycle *lifecycle.Service
	Rollouts  *rollout.Service
	Telemetry *telemetry.Telemetry
	// Ping reports whether the database answers.
	Ping      func(context.Context) error
	Patient   doctor.Checker
	Operators *auth.Operators
	// Draining is closed when the process has been told to stop.
	Draining <-chan struct{}
	Logger   *slog.Logger
}

// Message is the body of a probe's answer, and of every error.
type Message struct {
	Description string `json:"description"`
	// Reason is the code of an error.
	Reason model.Reason `json:"reason,omitempty"`
}

// Handler returns the admin port's routes. What is not the API's goes to console.
func (a *API) Handler(console http.Handler) http.Handler {
	meter, api, mux := a.Telemetry, http.NewServeMux(), http.NewServeMux()
	for _, route := range a.routes() {
		api.Handle(route.pattern, a.guard(route))
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { write(w, http.StatusOK, Message{Description: "alive"}) })
	mux.HandleFunc("GET /readyz", a.ready)
	mux.Handle("GET /metrics", meter.Handler())
	mux.Handle("/v1/", meter.Measure("admin", api))
	mux.Handle("/", meter.Measure("console", console))
	return mux
}

// ready ignores the garden, since requests are accepted without it. With ?exclude=database it
// ignores that too, for a load balancer that should pass on our 503 and not refuse connections.
func (a *API) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	select {
	case <-a.Draining:
		write(w, http.StatusServiceUnavailable, Message{Description: "stopping"})
	default:
		if r.URL.Query().Get("exclude") != "database" && a.Ping(ctx) != nil {
			write(w, http.StatusServiceUnavailable, Message{Description: "the database does not answer"})
			return
		}
		write(w, http.StatusOK, Message{Description: "ready"})
	}
}

// request is one whose caller is known, and allowed to make it.
type request struct {
	*http.Request
	by model.Caller
}

// route is one call of the API.
type route struct {
	pattern string
	role    auth.Role
	// patience is how long the answer may take.
	patience time.Duration
	serve    func(http.ResponseWriter, request) error
}

// on returns a route that answers with the JSON of a function of the request.
func on[T any](pattern string, role auth.Role, success int, serve func(request) (T, error)) route {
	return route{pattern, role, patience, func(w http.ResponseWriter, r request) error {
		reply, err := serve(r)
		if err == nil {
			write(w, success, reply)
		}
		return err
	}}
}

// slow is for a route that reads the whole fleet.
func (r route) slow() route {
	r.patience = slowPatience
	return r
}

const patience, slowPatience = 20 * time.Second, 5 * time.Minute

// guard serves a route to operators who have its role, and refuses others before it reads a word.
func (a *API) guard(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), route.patience)
		defer cancel()
		switch who, err := a.Operators.Identify(ctx, auth.Bearer(r)); {
		case errors.Is(err, auth.ErrRefused):
			w.Header().Set("WWW-Authenticate", `Bearer realm="trellis"`)
			write(w, http.StatusUnauthorized, Message{"the bearer token is missing or wrong; send the broker's TRELLIS_ADMIN_TOKEN, or a token of its OIDC issuer", model.RefusedUnauthenticated})
		case errors.Is(err, auth.ErrNoRole):
			write(w, http.StatusForbidden, Message{err.Error(), model.RefusedForbidden})
		case err != nil:
			a.Logger.Error("an operator's token could not be checked", "error", err)
			write(w, http.StatusServiceUnavailable, Message{"the token issuer does not answer; TRELLIS_ADMIN_TOKEN works without it", model.RefusedIssuerUnreachable})
		case !who.May(route.role):
			a.Logger.Warn("an operator lacks the role for a request", "route", route.pattern, "by", who.Name)
			write(w, http.StatusForbidden, Message{"a viewer can change nothing and gets no credentials; this needs the role admin", model.RefusedForbidden})
		default:
			deadline := time.Now().Add(route.patience + 5*time.Second)
			connection := http.NewResponseController(w)
			_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline) // at worst the server's own stand
			by := who.Caller()
			if route.role == auth.Admin {
				by = telemetry.Traced(ctx, by)
			}
			a.fail(w, route, route.serve(w, request{r.WithContext(ctx), by}))
		}
	}
}

func (a *API) fail(w http.ResponseWriter, route route, err error) {
	if refusal, refused := errors.AsType[*model.RefusalError](err); refused {
		write(w, fleet.Status(refusal), Message{refusal.Message, refusal.Reason})
	} else if err != nil {
		a.Logger.Error("an admin request could not be served", "route", route.pattern, "error", err)
		write(w, http.StatusServiceUnavailable, Message{"the database does not answer; the broker's log has the cause", model.RefusedInternalError})
	}
}

func write[T any](w http.ResponseWriter, status int, body T) {
	begin(w, status, "application/json")
	_ = json.NewEncoder(w).Encode(body) // it fails only if the caller has hung up
}

func begin(w http.ResponseWriter, status int, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
}
