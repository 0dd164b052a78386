package broker

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/pivotal-cf/brokerapi/v10/domain"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

const maxBody = 256 << 10

var errTooLarge = model.Refuse(model.RefusedBodyTooLarge,
	"the body is larger than 256 KiB; send fewer or shorter parameters")

// requestBody has every field that brokerapi or Trellis reads. If a body decodes into it, brokerapi can decode
// it too, and so never sends its own error response.
type requestBody struct {
	domain.BindDetails
	OrganizationGUID string                  `json:"organization_guid"`
	SpaceGUID        string                  `json:"space_guid"`
	MaintenanceInfo  *domain.MaintenanceInfo `json:"maintenance_info"`
	PreviousValues   domain.PreviousValues   `json:"previous_values"`
	PredecessorID    string                  `json:"predecessor_binding_id"`
}

// validated wraps one of brokerapi's handlers. It rejects the bad requests that the handler would accept, or
// answer with the wrong status.
func (b *broker) validated(next http.HandlerFunc) http.HandlerFunc {
	return b.answer(func(w http.ResponseWriter, r *http.Request) error {
		if _, err := pathOf(r.Context()); err != nil {
			return err
		}
		if err := b.checkPlan(r); err != nil {
			return err
		}
		// With curl's default content type, brokerapi would read the body as a form.
		r.Header.Set("Content-Type", "application/json")
		next(w, r)
		return nil
	})
}

func (b *broker) checkPlan(r *http.Request) error {
	if r.Method == http.MethodDelete {
		// Accept any plan id: a deletion must work even if the plan has left the catalog.
		query := r.URL.Query()
		if query.Get("service_id") == "" || query.Get("plan_id") == "" {
			return badRequest("the query lacks service_id or plan_id; send both")
		}
		return nil
	}
	body, err := readBody(r)
	if err != nil {
		return err
	}
	snapshot := b.service.Catalog()
	if r.Method == http.MethodPatch && body.PlanID == "" {
		err = snapshot.CheckService(body.ServiceID)
	} else {
		_, err = snapshot.Plan(body.ServiceID, body.PlanID)
	}
	if err != nil {
		return model.Refuse(model.RefusedPlanNotFound, "%v", err)
	}
	return nil
}

// readBody checks and decodes a request's body. It resets r.Body, so that brokerapi can read it again.
func readBody(r *http.Request) (requestBody, error) {
	if r.ContentLength > maxBody {
		return requestBody{}, errTooLarge
	}
	raw, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil {
		return requestBody{}, badRequest("the body did not arrive whole; repeat the request")
	}
	if len(raw) > maxBody {
		return requestBody{}, errTooLarge
	}
	raw = bytes.TrimPrefix(raw, []byte("\ufeff"))
	r.Body = io.NopCloser(bytes.NewReader(raw))
	body, err := parseBody(raw)
	if err != nil {
		return requestBody{}, badRequest(err.Error())
	}
	return body, nil
}

func parseBody(raw []byte) (body requestBody, err error) {
	if !utf8.Valid(raw) {
		return body, errors.New("the body is not UTF-8; send JSON in that encoding")
	}
	first, size := utf8.DecodeRune(bytes.TrimSpace(raw))
	if size == 0 {
		return body, errors.New("the body must be a JSON object, but it is empty")
	}
	if first != '{' {
		return body, fmt.Errorf("the body must be a JSON object, but it begins with %q", first)
	}
	if err := schema.RequestLimits().Check(raw); err != nil {
		return body, fmt.Errorf("the body %w", err)
	}
	if err := json.Unmarshal(raw, &body); err != nil {
		return body, describeTypeError("", err)
	}
	for name, value := range map[string]json.RawMessage{"context": body.RawContext, "parameters": body.RawParameters} {
		if len(value) > 0 && value[0] != '{' && string(value) != "null" {
			return body, fmt.Errorf("%s must be a JSON object", name)
		}
	}
	return body, nil
}

// describeTypeError names the field that has the wrong type. It never quotes the value, which may be a secret.
func describeTypeError(within string, err error) error {
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%s%s has the wrong JSON type; send what the Open Service Broker API specifies",
			within, mismatch.Field)
	}
	return err
}
