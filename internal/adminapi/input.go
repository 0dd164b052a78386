package adminapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

const maxBody = 256 << 10

// with serves a function of the body. An empty body is an empty object.
func with[B, T any](serve func(request, B) (T, error)) func(request) (T, error) {
	return func(r request) (reply T, err error) {
		var body B
		if err := decode(r.Body, &body); err != nil {
			return reply, err
		}
		return serve(r, body)
	}
}

// withPlan is with for a rollout's plan. It refuses a filter that is empty or null, as a script's
// unset variable leaves it, since to drop that would upgrade more runtimes than were meant.
func withPlan[T any](serve func(request, model.RolloutPlan) (T, error)) func(request) (T, error) {
	return with(func(r request, raw json.RawMessage) (reply T, err error) {
		var plan model.RolloutPlan
		if err := decode(bytes.NewReader(raw), &plan); err != nil {
			return reply, err
		}
		// A null sets a map to nil, and an absent key leaves it alone.
		given := struct {
			Selector map[string]json.RawMessage `json:"selector"`
		}{map[string]json.RawMessage{}}
		_ = json.Unmarshal(raw, &given) // it has been read above, and fails only if there is no body
		if given.Selector == nil {
			return reply, invalid("selector is null; give it filters, or leave it out to select the whole fleet")
		}
		for _, name := range slices.Sorted(maps.Keys(given.Selector)) {
			if value := string(given.Selector[name]); value == `""` || value == "null" {
				return reply, invalid("selector.%s is empty; give it a value, or leave it out to select any", name)
			}
		}
		return serve(r, plan)
	})
}

func decode[B any](from io.Reader, body *B) error {
	raw, err := io.ReadAll(io.LimitReader(from, maxBody+1))
	if err != nil || len(raw) > maxBody {
		return invalid("the body is larger than 256 KiB, or did not arrive whole")
	}
	if raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff"))); len(raw) == 0 {
		return nil
	}
	if !utf8.Valid(raw) || raw[0] != '{' {
		return invalid("the body must be a JSON object, in UTF-8")
	}
	if err := schema.CheckJSON(raw, 32); err != nil {
		return invalid("the body %v", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(body)
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return invalid("%s cannot be this %s; /v1/openapi.yaml has its type", mismatch.Field, mismatch.Value)
	} else if err != nil {
		return invalid("the body will not do: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// query is a URL's parameters as the fields of a struct, so that server and client share one table.
type query struct {
	texts  map[string]*string
	flags  map[string]*bool
	paging *fleet.Paging
}

func runtimeQuery(q *fleet.RuntimeQuery) query {
	return query{
		texts: map[string]*string{
			"tenant": &q.Tenant, "subaccount": &q.Subaccount, "plan": &q.Plan, "region": &q.Region, "state": (*string)(&q.State),
			"version": &q.Version, "shoot": &q.Shoot, "id": &q.ID,
		},
		flags:  map[string]*bool{"deleted": &q.Deleted, "troubled": &q.Troubled, "trial": &q.Trial},
		paging: &q.Paging,
	}
}

func operationQuery(q *fleet.OperationQuery) query {
	return query{texts: map[string]*string{"runtime": &q.Runtime, "kind": (*string)(&q.Kind), "state": (*string)(&q.State)}, paging: &q.Paging}
}

func eventQuery(q *fleet.EventQuery) query {
	return query{texts: map[string]*string{"runtime": &q.Runtime}, paging: &q.Paging}
}

func pagingQuery(q *fleet.Paging) query { return query{paging: q} }

// listing serves a function of the URL's parameters. It ignores those that it does not know.
func listing[Q, T any](table func(*Q) query, serve func(context.Context, Q) (T, error)) func(request) (T, error) {
	return func(r request) (reply T, err error) {
		var asked Q
		if err := table(&asked).read(r.URL.RawQuery); err != nil {
			return reply, err
		}
		return serve(r.Context(), asked)
	}
}

// read refuses what it could only drop, since a list without one of its filters looks like an answer.
func (q query) read(raw string) error {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return invalid("the query will not do: %v; percent-encode its values", err)
	}
	for _, name := range q.names() {
		if len(values[name]) > 1 {
			return invalid("%s is given %d times, and takes one value", name, len(values[name]))
		}
	}
	for name, into := range q.texts {
		*into = values.Get(name)
	}
	for name, into := range q.flags {
		if *into, err = strconv.ParseBool(values.Get(name)); err != nil && values.Has(name) {
			return invalid("%s must be true or false", name)
		}
	}
	q.paging.Cursor = values.Get("cursor")
	if text := values.Get("limit"); text != "" {
		if q.paging.Limit, err = strconv.Atoi(text); err != nil || q.paging.Limit < 1 {
			return invalid("limit must be a number from 1 to %d", fleet.MaxPageSize)
		}
	}
	return nil
}

func (q query) names() []string {
	return slices.Concat(slices.Sorted(maps.Keys(q.texts)), slices.Sorted(maps.Keys(q.flags)), []string{"cursor", "limit"})
}

func (q query) String() string {
	values := url.Values{}
	set := func(name, value string, given bool) {
		if given {
			values.Set(name, value)
		}
	}
	for name, text := range q.texts {
		set(name, *text, *text != "")
	}
	for name, flag := range q.flags {
		set(name, "true", *flag)
	}
	set("cursor", q.paging.Cursor, q.paging.Cursor != "")
	set("limit", strconv.Itoa(q.paging.Limit), q.paging.Limit != 0)
	return "?" + values.Encode()
}

func invalid(format string, args ...any) error {
	return model.Refuse(model.RefusedInvalidRequest, format, args...)
}
