package surface

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	instanceRoute = "/service_instances/{instance_id}"
	bindingRoute  = instanceRoute + "/service_bindings/{binding_id}"
	// The ids are those of testdata/catalog.yaml.
	planQuery = "?service_id=service&plan_id=trial&accepts_incomplete=true"
	planIDs   = `"service_id": "service", "plan_id": "trial"`
)

// osbTour takes instances through their life as a platform would, and notes the routes and fields that it meets.
type osbTour struct {
	t *testing.T
	server
	prefix, instanceID string
	routes, fields     []string
}

func checkOSB(t *testing.T, s server) {
	tour := &osbTour{t: t, server: s}
	for i, prefix := range []string{"/v2", "/oauth/v2", "/oauth/{region}/v2"} {
		tour.prefix = prefix
		tour.instanceID = fmt.Sprint("instance-", i)
		tour.call(http.MethodGet, "/catalog", "")
		tour.provision()
		tour.bind()
		tour.failAnUpdate()
		tour.suspend()
		tour.call(http.MethodDelete, instanceRoute, "")
	}
	// Without accepts_incomplete, the error has a code as well as a description.
	const synchronous = "/v2/service_instances/x?service_id=service&plan_id=trial"
	refused := send(t, http.MethodDelete, s.brokerURL+synchronous, "", asPlatform)
	tour.fields = append(tour.fields, valuePaths("error ", parse(t, refused.body))...)

	checkRecord(t, "osb-routes", tour.routes)
	checkRecord(t, "osb-fields", tour.fields)
	checkRecord(t, "parameters", publishedParameters(tour.call(http.MethodGet, "/catalog", "")))
}

// call sends a request that must succeed.
func (o *osbTour) call(method, route, body string) node {
	o.t.Helper()
	ids := strings.NewReplacer("{region}", "eu", "{instance_id}", o.instanceID, "{binding_id}", "binding")
	reply := send(o.t, method, o.brokerURL+ids.Replace(o.prefix+route)+planQuery, body, asPlatform)
	require.Less(o.t, reply.status, 300, "%s %s: %s", method, o.prefix+route, reply.body)

	document := parse(o.t, reply.body)
	// What is inside parameters belongs to publishedParameters.
	fields := slices.DeleteFunc(valuePaths(method+" "+route+" ", document), func(path string) bool {
		return strings.Contains(path, ".parameters.")
	})
	o.routes = append(o.routes, method+" "+o.prefix+route)
	o.fields = append(o.fields, fields...)
	return document
}

func (o *osbTour) waitFor(state string) {
	o.t.Helper()
	deadline := time.Now().Add(timeout)
	for {
		poll := o.call(http.MethodGet, instanceRoute+"/last_operation", "")
		if poll.get("state").text() == state {
			return
		}
		require.True(o.t, time.Now().Before(deadline), "the operation has not %s: %v", state, poll.value)
		time.Sleep(20 * time.Millisecond)
	}
}

func (o *osbTour) provision() {
	// A tenant may have one trial, so each instance gets its own.
	body := fmt.Sprintf(`{%s, "organization_guid": %q, "space_guid": "space"}`, planIDs, o.instanceID)
	accepted := o.call(http.MethodPut, instanceRoute, body)
	o.waitFor("succeeded")
	o.call(http.MethodGet, instanceRoute, "")

	dashboard := strings.TrimPrefix(accepted.get("dashboard_url").text(), publicURL)
	if send(o.t, http.MethodGet, o.brokerURL+dashboard, "", anonymous).status == http.StatusOK {
		o.routes = append(o.routes, "GET "+dashboard[:strings.LastIndex(dashboard, "/")]+"/{token}")
	}
}

func (o *osbTour) bind() {
	o.call(http.MethodPut, bindingRoute, `{`+planIDs+`, "parameters": {"expiration_seconds": 600}}`)
	o.call(http.MethodGet, bindingRoute, "")
	o.call(http.MethodGet, bindingRoute+"/last_operation", "")
	o.call(http.MethodDelete, bindingRoute, "")
}

// failAnUpdate cancels an update before it starts, to see the fields that only a failed poll has.
func (o *osbTour) failAnUpdate() {
	o.admin(o.t, http.MethodPost, "/v1/work/pause")
	accepted := o.call(http.MethodPatch, instanceRoute, `{`+planIDs+`, "parameters": {"autoScalerMax": 9}}`)
	o.admin(o.t, http.MethodPost, "/v1/operations/"+accepted.get("operation").text()+"/cancel")
	o.admin(o.t, http.MethodPost, "/v1/work/resume")
	o.waitFor("failed")
}

// suspend shows the label that only a suspended or expired instance has.
func (o *osbTour) suspend() {
	o.call(http.MethodPatch, instanceRoute, `{`+planIDs+`, "context": {"active": false}}`)
	o.waitFor("succeeded")
	o.call(http.MethodGet, instanceRoute, "")
}

func publishedParameters(catalog node) []string {
	var names []string
	for _, plan := range catalog.get("services").items()[0].get("plans").items() {
		for resource, actions := range plan.get("schemas").entries() {
			for action, entry := range actions.entries() {
				schema := entry.get("parameters")
				prefix := fmt.Sprintf("%s %s %s ", plan.get("name").text(), resource, action)
				names = append(names, schemaPaths(prefix, schema, schema)...)
			}
		}
	}
	return names
}
