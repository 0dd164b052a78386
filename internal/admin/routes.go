package admin

import (
	"context"
	_ "embed"
	"net/http"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/operator"
)

// Reason is the body of a cancellation or a pause, and may be left out.
type Reason struct {
	Reason string `json:"reason,omitempty"`
}

// routes is the whole API. openapi.yaml describes the same, and a test holds the two together.
func (a *API) routes() []route {
	const viewer, admin, ok, accepted = auth.Viewer, auth.Admin, http.StatusOK, http.StatusAccepted
	d := a.Desk
	return []route{
		on("GET /v1/fleet", viewer, ok, plain(d.Fleet)),
		on("GET /v1/runtimes", viewer, ok, listing(runtimeQuery, d.Runtimes)),
		on("GET /v1/runtimes/{instance_id}", viewer, ok, func(r request) (operator.RuntimeStatus, error) { return d.Runtime(r.Context(), r.id()) }),
		on("POST /v1/runtimes/{instance_id}/kubeconfig", admin, ok, changeWith(d.Kubeconfig)),
		on("POST /v1/runtimes/{instance_id}/renew", admin, accepted, change(d.Renew)),
		on("POST /v1/runtimes/{instance_id}/repair", admin, ok, change(d.Repair)),
		on("POST /v1/runtimes/{instance_id}/migrate", admin, accepted, changeWith(d.Migrate)),
		on("POST /v1/runtimes/{instance_id}/preview", viewer, ok, with(func(r request, body operator.PreviewRequest) (operator.Preview, error) {
			return d.PreviewUpdate(r.Context(), r.id(), body)
		})),
		on("POST /v1/preview", viewer, ok, with(func(r request, body operator.PreviewRequest) (operator.Preview, error) {
			return d.PreviewProvision(r.Context(), body)
		})),

		on("GET /v1/operations", viewer, ok, listing(operationQuery, d.Operations)),
		on("GET /v1/operations/{id}", viewer, ok, func(r request) (operator.Operation, error) { return d.Operation(r.Context(), r.id()) }),
		on("POST /v1/operations/{id}/retry", admin, accepted, change(d.Retry)),
		on("POST /v1/operations/{id}/cancel", admin, ok, with(func(r request, body Reason) (operator.Cancellation, error) {
			return d.Cancel(r.Context(), r.by, r.id(), body.Reason)
		})),

		on("GET /v1/work", viewer, ok, plain(d.Work)),
		on("POST /v1/work/pause", admin, ok, with(func(r request, body Reason) (operator.Work, error) { return d.Pause(r.Context(), r.by, body.Reason) })),
		on("POST /v1/work/resume", admin, ok, func(r request) (operator.Work, error) { return d.Resume(r.Context(), r.by) }),

		on("GET /v1/events", viewer, ok, listing(eventQuery, d.Events)),
		on("GET /v1/drift", viewer, ok, plain(d.Drift)).slow(),
		on("GET /v1/doctor", viewer, ok, func(r request) (doctor.Report, error) { return a.Patient.Examine(r.Context()), nil }),
		on("POST /v1/keys/rotate", admin, ok, func(r request) (operator.Rotation, error) { return d.RotateKeys(r.Context(), r.by) }),
		{"GET /v1/openapi.yaml", viewer, patience, describe},

		on("/v1/", viewer, ok, func(request) (Message, error) {
			return Message{}, &lifecycle.RefusalError{Reason: lifecycle.NotFound, Message: "the admin API has no such route; GET /v1/openapi.yaml lists them"}
		}),
	}
}

//go:embed openapi.yaml
var description []byte

func describe(w http.ResponseWriter, _ request) error {
	begin(w, http.StatusOK, "application/yaml")
	_, _ = w.Write(description) // it fails only if the caller has hung up
	return nil
}

// id returns the one variable part of a route's path.
func (r request) id() string { return r.PathValue("instance_id") + r.PathValue("id") }

// plain serves a function that takes nothing.
func plain[T any](serve func(context.Context) (T, error)) func(request) (T, error) {
	return func(r request) (T, error) { return serve(r.Context()) }
}

// change serves a function that changes what the path names.
func change[T any](serve func(context.Context, model.Caller, string) (T, error)) func(request) (T, error) {
	return func(r request) (T, error) { return serve(r.Context(), r.by, r.id()) }
}

// changeWith is change for a function that also takes the body.
func changeWith[B, T any](serve func(context.Context, model.Caller, string, B) (T, error)) func(request) (T, error) {
	return with(func(r request, body B) (T, error) { return serve(r.Context(), r.by, r.id(), body) })
}
