package adminapi

import (
	"context"
	_ "embed"
	"net/http"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/model"
)

// Reason is the body of a cancellation or a pause, and may be left out.
type Reason struct {
	Reason string `json:"reason,omitempty"`
}

// routes is the whole API. openapi.yaml describes the same, and a test holds the two together.
func (a *API) routes() []route {
	const viewer, admin, ok, accepted = auth.Viewer, auth.Admin, http.StatusOK, http.StatusAccepted
	d := a.Fleet
	setLimit, removeLimit := with(a.setLimit), a.removeLimit
	return []route{
		on("GET /v1/fleet", viewer, ok, plain(d.Fleet)),
		on("GET /v1/runtimes", viewer, ok, listing(runtimeQuery, d.Runtimes)),
		on("GET /v1/runtimes/{instance_id}", viewer, ok, func(r request) (fleet.RuntimeStatus, error) { return d.Runtime(r.Context(), r.id()) }),
		on("POST /v1/runtimes/{instance_id}/kubeconfig", admin, ok, changeWith(a.kubeconfig)),
		on("POST /v1/runtimes/{instance_id}/renew", admin, accepted, change(a.renew)),
		on("POST /v1/runtimes/{instance_id}/repair", admin, ok, change(a.repair)),
		on("POST /v1/runtimes/{instance_id}/migrate", admin, accepted, changeWith(a.migrate)),
		on("POST /v1/runtimes/{instance_id}/preview", viewer, ok, with(func(r request, body fleet.PreviewRequest) (fleet.Preview, error) {
			return d.PreviewUpdate(r.Context(), r.id(), body)
		})),
		on("POST /v1/preview", viewer, ok, with(func(r request, body fleet.PreviewRequest) (fleet.Preview, error) {
			return d.PreviewProvision(r.Context(), body)
		})),

		on("GET /v1/operations", viewer, ok, listing(operationQuery, d.Operations)),
		on("GET /v1/operations/{id}", viewer, ok, func(r request) (fleet.Operation, error) { return d.Operation(r.Context(), r.id()) }),
		on("POST /v1/operations/{id}/retry", admin, accepted, change(a.retry)),
		on("POST /v1/operations/{id}/cancel", admin, ok, changeFor(a.cancel)),

		on("GET /v1/tenants/{tenant}", viewer, ok, func(r request) (fleet.Tenant, error) { return d.Tenant(r.Context(), r.PathValue("tenant")) }),
		on("GET /v1/limits", viewer, ok, plain(d.Limits)),
		on("PUT /v1/tenants/{tenant}/quotas/{plan}", admin, ok, setLimit),
		on("DELETE /v1/tenants/{tenant}/quotas/{plan}", admin, ok, removeLimit),
		on("PUT /v1/tenants/{tenant}/block", admin, ok, setLimit),
		on("DELETE /v1/tenants/{tenant}/block", admin, ok, removeLimit),
		on("PUT /v1/plans/{plan}/block", admin, ok, setLimit),
		on("DELETE /v1/plans/{plan}/block", admin, ok, removeLimit),

		on("GET /v1/accounts", viewer, ok, plain(d.Accounts)),
		on("POST /v1/accounts/{id}/clean", admin, ok, change(a.cleanAccount)),
		on("POST /v1/runtimes/{instance_id}/extend", admin, ok, changeWith(a.extend)),
		on("POST /v1/trials/resume-deletion", admin, ok, a.resumeDeletion),

		on("GET /v1/rollouts", viewer, ok, listing(pagingQuery, d.Rollouts)),
		on("POST /v1/rollouts", admin, http.StatusCreated, withPlan(a.createRollout)).slow(),
		on("POST /v1/rollouts/preview", viewer, ok, withPlan(func(r request, plan model.RolloutPlan) (fleet.RolloutPreview, error) {
			return d.PreviewRollout(r.Context(), plan)
		})).slow(),
		on("GET /v1/rollouts/{id}", viewer, ok, func(r request) (fleet.RolloutStatus, error) { return d.Rollout(r.Context(), r.id()) }),
		on("POST /v1/rollouts/{id}/pause", admin, ok, changeFor(a.pauseRollout)),
		on("POST /v1/rollouts/{id}/resume", admin, ok, changeWith(a.resumeRollout)),
		on("POST /v1/rollouts/{id}/cancel", admin, ok, changeFor(a.cancelRollout)),
		on("POST /v1/rollouts/{id}/retry", admin, ok, change(a.retryRollout)),

		on("GET /v1/work", viewer, ok, plain(d.Work)),
		on("POST /v1/work/pause", admin, ok, with(a.pause)),
		on("POST /v1/work/resume", admin, ok, a.resume),

		on("GET /v1/events", viewer, ok, listing(eventQuery, d.Events)),
		on("GET /v1/drift", viewer, ok, plain(d.Drift)).slow(),
		on("GET /v1/doctor", viewer, ok, func(r request) (doctor.Report, error) { return a.Patient.Run(r.Context()), nil }),
		on("POST /v1/keys/rotate", admin, ok, a.rotateKeys),
		{"GET /v1/openapi.yaml", viewer, patience, describe},

		on("/v1/", viewer, ok, func(request) (Message, error) {
			return Message{}, model.Refuse(model.RefusedRouteNotFound, "the admin API has no such route; GET /v1/openapi.yaml lists them")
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

// changeFor is change for a function that also takes a reason.
func changeFor[T any](serve func(context.Context, model.Caller, string, string) (T, error)) func(request) (T, error) {
	return with(func(r request, body Reason) (T, error) { return serve(r.Context(), r.by, r.id(), body.Reason) })
}
