package broker

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/pivotal-cf/brokerapi/v10/domain/apiresponses"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
)

// retryAfter is the pause, in seconds, that platforms are asked to make.
const retryAfter = "5"

// answer turns a handler's error into its reply.
func (b *broker) answer(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			b.fail(w, err)
		}
	}
}

func (b *broker) fail(w http.ResponseWriter, err error) {
	answer := b.translate(err)
	_ = writeJSON(w, answer.ValidatedStatusCode(nil), answer.ErrorResponse())
}

// translate is the one place where an error becomes a status. Whatever is not the caller's fault
// is a 503: platforms keep polling through that, while a 500 can make them delete the cluster.
func (b *broker) translate(err error) *apiresponses.FailureResponse {
	if answer, is := errors.AsType[*apiresponses.FailureResponse](err); is {
		return answer
	}
	refusal, is := errors.AsType[*lifecycle.RefusalError](err)
	if !is {
		b.logger.Error("a request could not be served", "error", err)
		return failure(http.StatusServiceUnavailable, "", "the broker cannot use its database just now; repeat the request in a moment")
	}
	switch refusal.Reason {
	case lifecycle.NotFound:
		return failure(http.StatusNotFound, "", refusal.Message)
	case lifecycle.Gone:
		return apiresponses.NewFailureResponseBuilder(refusal, http.StatusGone, "").WithEmptyResponse().Build()
	case lifecycle.Conflict:
		return failure(http.StatusConflict, "", refusal.Message)
	case lifecycle.Busy:
		return failure(http.StatusUnprocessableEntity, "ConcurrencyError", refusal.Message)
	case lifecycle.Impossible:
		return failure(http.StatusUnprocessableEntity, "", refusal.Message)
	case lifecycle.StaleMaintenance:
		return failure(http.StatusUnprocessableEntity, "MaintenanceInfoConflict", refusal.Message)
	case lifecycle.Unreachable:
		return failure(http.StatusServiceUnavailable, "", refusal.Message)
	default:
		return badRequest(refusal.Message)
	}
}

func failure(status int, code, description string) *apiresponses.FailureResponse {
	return apiresponses.NewFailureResponseBuilder(errors.New(description), status, "").WithErrorKey(code).Build()
}

func badRequest(description string) *apiresponses.FailureResponse {
	return failure(http.StatusBadRequest, "", description)
}

var errAsyncRequired = failure(http.StatusUnprocessableEntity, "AsyncRequired",
	"clusters take minutes to change; send accepts_incomplete=true and poll last_operation")

func unknownRoute(http.ResponseWriter, *http.Request) error {
	return failure(http.StatusNotFound, "", "this is not a route of the Open Service Broker API; begin with GET /v2/catalog")
}

func unknownMethod(_ http.ResponseWriter, r *http.Request) error {
	return failure(http.StatusMethodNotAllowed, "", "the Open Service Broker API has no "+model.Clip(r.Method, 20)+" on this route")
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encoded) // a platform that has hung up will ask again
	return nil
}
