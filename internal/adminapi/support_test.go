package adminapi_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func published(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	require.NoError(t, err)
	return spec
}

// routesOf returns a description's routes by their patterns.
func routesOf(spec *openapi3.T) map[string]*routers.Route {
	routes := map[string]*routers.Route{}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			routes[method+" "+path] = &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: operation}
		}
	}
	return routes
}

// eachSchema visits every schema under components, each after its parts.
func eachSchema(spec *openapi3.T, visit func(*openapi3.Schema)) {
	var walk func(*openapi3.SchemaRef)
	walk = func(ref *openapi3.SchemaRef) {
		if ref == nil {
			return
		}
		walk(ref.Value.Items)
		for _, part := range ref.Value.AllOf {
			walk(part)
		}
		for _, property := range ref.Value.Properties {
			walk(property)
		}
		visit(ref.Value)
	}
	for _, ref := range spec.Components.Schemas {
		walk(ref)
	}
}

// strict returns the description with no room for later fields. An object that names no field stays free-form.
func strict(t *testing.T) *openapi3.T {
	spec := published(t)
	eachSchema(spec, func(schema *openapi3.Schema) {
		if len(schema.AllOf) > 0 { // closed parts would refuse each other's fields
			whole := openapi3.NewObjectSchema()
			for _, part := range schema.AllOf {
				maps.Copy(whole.Properties, part.Value.Properties)
				whole.Required = append(whole.Required, part.Value.Required...)
			}
			*schema = *whole
		}
		if len(schema.Properties) > 0 {
			schema.WithoutAdditionalProperties()
		}
	})
	return spec
}

// api is a broker whose every reply is held against the description.
type api struct {
	*harness.World
	routes map[string]*routers.Route
	// served has the patterns that have answered with a success.
	served map[string]bool
}

// newAPI prepares a broker that has not started yet.
func newAPI(t *testing.T) *api {
	return &api{harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t)), routesOf(strict(t)), map[string]bool{}}
}

// do is as for an admin.
func (a *api) do(want int, call, body string) string {
	a.T.Helper()
	return a.as(harness.Secrets.AdminToken, want, call, body)
}

// as makes a call such as "GET /v1/work", asserts its status, and returns its reply.
func (a *api) as(token string, want int, call, body string) string {
	a.T.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(a.T.Context(), method, a.AdminURL+path, strings.NewReader(body))
	require.NoError(a.T, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(a.T, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(a.T, err)
	assert.Equal(a.T, want, response.StatusCode, "%s: %s", call, reply)
	assert.Equal(a.T, "no-store", response.Header.Get("Cache-Control"), call)

	asked := a.match(request)
	asked.Options = &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}
	answered := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: asked, Status: response.StatusCode, Header: response.Header,
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: response.Header.Get("Content-Type") == "application/yaml"},
	}
	assert.NoError(a.T, openapi3filter.ValidateResponse(a.T.Context(), answered.SetBodyBytes(reply)), "the reply to %s", call)
	if response.StatusCode < http.StatusMultipleChoices {
		a.served[method+" "+asked.Route.Path] = true
		request.Body, _ = request.GetBody()
		assert.NoError(a.T, openapi3filter.ValidateRequest(a.T.Context(), asked), "the request %s", call)
	}
	return string(reply)
}

// match finds the route that describes a request.
func (a *api) match(request *http.Request) (found *openapi3filter.RequestValidationInput) {
	a.T.Helper()
	mux := http.NewServeMux()
	for pattern, route := range a.routes {
		mux.HandleFunc(pattern, func(_ http.ResponseWriter, r *http.Request) {
			found = &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: map[string]string{}}
			for _, parameter := range route.PathItem.Parameters {
				found.PathParams[parameter.Value.Name] = r.PathValue(parameter.Value.Name)
			}
		})
	}
	mux.ServeHTTP(httptest.NewRecorder(), request.Clone(a.T.Context()))
	require.NotNil(a.T, found, "openapi.yaml lacks %s %s", request.Method, request.URL.Path)
	return found
}
