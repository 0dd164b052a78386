package server

import (
	"net/http"
	"net/url"

	"github.com/oapi-codegen/runtime"
)

// queryParam is one query parameter of a route.
type queryParam struct {
	name string
	// into points to the parameter's field in the route's Params struct.
	into any
	// bounds is set for an integer that has a minimum and a maximum in openapi.yaml.
	bounds *bounds
}

type bounds struct{ min, max int }

// decodeQuery ignores unknown parameters. It refuses a known one that is repeated or malformed,
// because a list that silently lacks one of its filters would look like a correct answer.
func decodeQuery(r *http.Request, params []queryParam) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return invalid("the query is invalid: %v; percent-encode its values", err)
	}
	for _, param := range params {
		values := query[param.name]
		if len(values) > 1 {
			return invalid("%s is given %d times, and takes one value", param.name, len(values))
		}
		if len(values) == 0 {
			continue
		}
		if err := param.set(values[0]); err != nil {
			return err
		}
	}
	return nil
}

// set treats an empty value as absent, except for a boolean: ?deleted could mean either true or false.
func (p queryParam) set(value string) error {
	_, isBool := p.into.(*bool)
	if value == "" && !isBool {
		return nil
	}
	if len(value) > maxText {
		return invalid("%s is %d bytes long; the limit is %d", p.name, len(value), maxText)
	}
	err := runtime.BindStringToObject(value, p.into)
	if number, isInt := p.into.(*int); isInt && p.bounds != nil {
		if err != nil || *number < p.bounds.min || *number > p.bounds.max {
			return invalid("%s must be a number from %d to %d", p.name, p.bounds.min, p.bounds.max)
		}
	}
	switch {
	case err == nil:
		return nil
	case isBool:
		return invalid("%s must be true or false", p.name)
	default:
		return invalid("%s has the wrong type; /v1/openapi.yaml has its type", p.name)
	}
}
