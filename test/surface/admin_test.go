package surface

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// checkAdminAPI reads the OpenAPI file that the broker serves, and keeps the routes that answer. The
// admin API's own tests check that the file has the same fields as the handlers.
func checkAdminAPI(t *testing.T, s server) {
	// A route is served if its answer differs from that for an unknown route. Even a 404 for an unknown id does.
	unknown := send(t, http.MethodGet, s.adminURL+"/v1/no-such-route", "", asAdmin)
	served := func(method, path string) bool {
		got := send(t, method, s.adminURL+pathParameter.ReplaceAllString(path, "x"), "", asAdmin)
		return got.status != http.StatusMethodNotAllowed && !bytes.Equal(got.body, unknown.body)
	}
	require.False(t, served(http.MethodPost, "/v1/runtimes/{id}/no-such-action"))

	var routes, fields []string
	spec := parse(t, s.admin(t, http.MethodGet, "/v1/openapi.yaml"))
	for path, item := range spec.get("paths").entries() {
		for key, operation := range item.entries() {
			method := strings.ToUpper(key)
			if operation.get("responses").value == nil || !served(method, path) {
				continue
			}
			// A client never sees the name of a path parameter.
			route := method + " " + pathParameter.ReplaceAllString(path, "{}")
			routes = append(routes, route)
			fields = append(fields, operationFields(route, item, operation, spec)...)
		}
	}
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		if send(t, http.MethodGet, s.adminURL+path, "", anonymous).status == http.StatusOK {
			routes = append(routes, "GET "+path)
		}
	}
	checkRecord(t, "admin-routes", routes)
	checkRecord(t, "admin-fields", fields)
}

func operationFields(route string, pathItem, operation, spec node) []string {
	var names []string
	for _, parameter := range slices.Concat(pathItem.get("parameters").items(), operation.get("parameters").items()) {
		parameter = parameter.resolve(spec)
		if parameter.get("in").text() == "query" {
			names = append(names, route+" query "+parameter.get("name").text())
		}
	}
	bodyFields := func(part string, body node) []string {
		return schemaPaths(route+" "+part+" ", body.resolve(spec).get("content", "application/json", "schema"), spec)
	}
	names = append(names, bodyFields("request", operation.get("requestBody"))...)
	for status, response := range operation.get("responses").entries() {
		if strings.HasPrefix(status, "2") {
			names = append(names, bodyFields("reply", response)...)
		} else {
			names = append(names, bodyFields("error", response)...)
		}
	}
	return names
}
