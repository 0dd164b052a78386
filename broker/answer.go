package broker

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/pivotal-cf/brokerapi/v10/domain/apiresponses"

	"github.com/trellis-broker/trellis/internal/model"
)

// retryAfter is the pause, in seconds, that platforms are asked to make.
const retryAfter = "5"

// reasonHeader carries the reason code of an error reply. It is a header because brokerapi's
// handlers write a fixed body, and because the body of a 410 must be empty.
const reasonHeader = "X-Trellis-Reason"

// replies gives each class of refusal its status, and the error code that OSB prescribes for it, if any.
var replies = map[model.RefusalClass]struct {
	status int
	code   string
}{
	model.ClassInvalid:            {http.StatusBadRequest, ""},
	model.ClassUnauthenticated:    {http.StatusUnauthorized, ""},
	model.ClassForbidden:          {http.StatusForbidden, ""},
	model.ClassNotFound:           {http.StatusNotFound, ""},
	model.ClassMethodNotAllowed:   {http.StatusMethodNotAllowed, ""},
	model.ClassConflict:           {http.StatusConflict, ""},
	model.ClassGone:               {http.StatusGone, ""},
	model.ClassUnsupportedVersion: {http.StatusPreconditionFailed, ""},
	model.ClassTooLarge:           {http.StatusRequestEntityTooLarge, ""},
	model.ClassImpossible:         {http.StatusUnprocessableEntity, ""},
	model.ClassBusy:               {http.StatusUnprocessableEntity, "ConcurrencyError"},
	model.ClassStaleMaintenance:   {http.StatusUnprocessableEntity, "MaintenanceInfoConflict"},
	model.ClassAsyncRequired:      {http.StatusUnprocessableEntity, "AsyncRequired"},
	model.ClassTooManyRequests:    {http.StatusTooManyRequests, ""},
	model.ClassUnreachable:        {http.StatusServiceUnavailable, ""},
}

// customerAdvice continues a refusal's message. Operators get the same refusals from the admin API, without it.
var customerAdvice = map[model.Reason]string{
	model.RefusedTenantBlocked:     "; contact the operator",
	model.RefusedPlanBlocked:       "; contact the operator",
	model.RefusedQuotaExceeded:     ", or ask the operator for more",
	model.RefusedTrialExpired:      ", or ask the operator to extend it",
	model.RefusedBindingUnreadable: ", or contact the operator",
}

// answer turns a handler's error into its reply.
func (b *broker) answer(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			b.fail(w, err)
		}
	}
}

func (b *broker) fail(w http.ResponseWriter, err error) {
	answer := b.translate(w.Header(), err)
	_ = writeJSON(w, answer.ValidatedStatusCode(nil), answer.ErrorResponse())
}

// replyHeaderKey is the context key of the reply's header, which brokerapi does not pass to the methods that it calls.
type replyHeaderKey struct{}

// libraryError is fail for a method that brokerapi calls. Its handler writes the error that this returns.
func (b *broker) libraryError(ctx context.Context, err error) error {
	return b.translate(ctx.Value(replyHeaderKey{}).(http.Header), err)
}

// translate is the one place where an error becomes a status and a reason header. Any error that is not a
// refusal is a 503: platforms keep polling through that, while a 500 can make them delete the cluster.
func (b *broker) translate(header http.Header, err error) *apiresponses.FailureResponse {
	refusal, ok := errors.AsType[*model.RefusalError](err)
	if !ok {
		b.logger.Error("a request could not be served", "error", err)
		refusal = &model.RefusalError{
			Reason:  model.RefusedInternalError,
			Message: "the broker cannot use its database just now; repeat the request in a moment",
		}
	}
	header.Set(reasonHeader, string(refusal.Reason))
	reply := replies[refusal.Class()]
	description := errors.New(refusal.Message + customerAdvice[refusal.Reason])
	builder := apiresponses.NewFailureResponseBuilder(description, reply.status, "").WithErrorKey(reply.code)
	if reply.status == http.StatusGone {
		builder = builder.WithEmptyResponse()
	}
	return builder.Build()
}

func badRequest(description string) error {
	return model.Refuse(model.RefusedInvalidRequest, "%s", description)
}

// errAsyncRequired has the specification's own sentence, because Kubernetes' OSB client compares it.
var errAsyncRequired = model.Refuse(model.RefusedAsyncRequired,
	"This service plan requires client support for asynchronous service operations.")

func unknownRoute(http.ResponseWriter, *http.Request) error {
	return model.Refuse(model.RefusedRouteNotFound,
		"this is not a route of the Open Service Broker API; begin with GET /v2/catalog")
}

func unknownMethod(_ http.ResponseWriter, r *http.Request) error {
	return model.Refuse(model.RefusedMethodNotAllowed,
		"the Open Service Broker API has no %s on this route", model.Clip(r.Method, 20))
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
