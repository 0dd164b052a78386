package broker_test

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/test/harness"
)

// platform describes the requests of one of the two real platforms.
type platform struct {
	name, version, prefix string
	organization, space   string
	context               string
	// otherTenant is the same context for another customer. renamed is the same context with a new instance
	// name.
	otherTenant, renamed string
	identity             string
	// noParameters is what an update carries when the user gave none.
	noParameters string
}

var platforms = []platform{
	{
		name: "cloudfoundry", version: "2.15", organization: "org-guid", space: "space-guid",
		context: `{"platform":"cloudfoundry","organization_guid":"org-guid","space_guid":"space-guid",` +
			`"organization_name":"o","space_name":"s","instance_name":"mine","instance_annotations":{}}`,
		renamed: `{"platform":"cloudfoundry","organization_guid":"org-guid","space_guid":"space-guid",` +
			`"organization_name":"o2","instance_name":"renamed"}`,
		otherTenant:  `{"platform":"cloudfoundry","organization_guid":"other-org","space_guid":"other-space"}`,
		identity:     `{"user_id":"user-guid"}`,
		noParameters: "{}",
	},
	{
		name: "sapcp", version: "2.13", prefix: "/oauth/cf-eu10", organization: "-", space: "-",
		context: `{"platform":"sapcp","instance_name":"mine","subaccount_id":"sub","globalaccount_id":"global",` +
			`"user_id":"user@example.com","license_type":"CUSTOMER","active":true}`,
		renamed: `{"platform":"sapcp","instance_name":"renamed","subaccount_id":"sub","global_account_id":"global",` +
			`"user_id":"later@example.com"}`,
		otherTenant: `{"platform":"sapcp","subaccount_id":"other-sub","global_account_id":"other-global"}`,
		identity:    `{"username":"user@example.com"}`,
	},
}

// fields is a body's fields as JSON. An empty one is left out.
type fields map[string]string

func (f fields) String() string {
	body := map[string]json.RawMessage{}
	for name, value := range f {
		if value != "" {
			body[name] = json.RawMessage(value)
		}
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func (f fields) with(changes []fields) string {
	for _, change := range changes {
		maps.Copy(f, change)
	}
	return f.String()
}

func quoted(text string) string { return `"` + text + `"` }

func plan(name string) fields { return fields{"plan_id": quoted(harness.PlanID(name))} }

func parameters(object string) fields { return fields{"parameters": object} }

// call sends one platform's requests for one instance.
type call struct {
	platform
	*harness.Platform
	garden harness.Garden
	t      *testing.T
	id     string
}

func (c call) request(method, path, body string) *http.Request {
	request := c.NewRequest(method, c.prefix+path, body)
	request.Header.Set("X-Broker-API-Version", c.version)
	request.Header.Set("X-Broker-API-Request-Identity", "request-of-"+c.name)
	request.Header.Set("X-Broker-API-Originating-Identity", c.name+" "+base64.StdEncoding.EncodeToString([]byte(c.identity)))
	return request
}

// send also checks the rules that apply to every response.
func (c call) send(request *http.Request) harness.Reply {
	reply := c.Send(request)
	assert.Equal(c.t, "application/json", reply.Header.Get("Content-Type"))
	assert.Equal(c.t, request.Header.Get("X-Broker-API-Request-Identity"), reply.Header.Get("X-Broker-API-Request-Identity"))
	if reply.Status >= http.StatusBadRequest && reply.Status != http.StatusGone {
		assert.NotEmpty(c.t, reply.Description)
	}
	return reply
}

func (c call) do(method, path, body string) harness.Reply {
	return c.send(c.request(method, path, body))
}

func (c call) path() string { return harness.InstancePath(c.id) }

func (c call) common() fields {
	return fields{"service_id": quoted(harness.ServiceID()), "plan_id": quoted(harness.PlanID("aws")), "context": c.context}
}

func (c call) provisionBody(changes ...fields) string {
	tenant := fields{"organization_guid": quoted(c.organization), "space_guid": quoted(c.space)}
	return c.common().with(append([]fields{tenant}, changes...))
}

func (c call) put(changes ...fields) harness.Reply {
	return c.do(http.MethodPut, c.path()+harness.Async, c.provisionBody(changes...))
}

func (c call) updateBody(changes ...fields) string {
	unchanged := fields{"parameters": c.noParameters, "previous_values": plan("aws").String()}
	return c.common().with(append([]fields{unchanged}, changes...))
}

func (c call) patch(changes ...fields) harness.Reply {
	return c.do(http.MethodPatch, c.path()+harness.Async, c.updateBody(changes...))
}

func (c call) get() harness.Reply { return c.do(http.MethodGet, c.path(), "") }

func (c call) delete() harness.Reply {
	return c.do(http.MethodDelete, c.path()+harness.DeleteQuery, "")
}

func (c call) poll(operation string) harness.Reply {
	return c.do(http.MethodGet, c.path()+"/last_operation?operation="+operation, "")
}

func (c call) bind(id string, changes ...fields) harness.Reply {
	body := c.common().with(append([]fields{{"bind_resource": `{"app_guid":"a"}`}}, changes...))
	return c.do(http.MethodPut, harness.BindingPath(c.id, id)+harness.Async, body)
}

func (c call) getBinding(id string) harness.Reply {
	return c.do(http.MethodGet, harness.BindingPath(c.id, id), "")
}

func (c call) unbind(id string) harness.Reply {
	return c.do(http.MethodDelete, harness.BindingPath(c.id, id)+harness.DeleteQuery, "")
}

// running leaves the instance in the middle of its provisioning, and returns that operation.
func (c call) running(changes ...fields) string {
	c.garden.HoldProject()
	operation := c.Accepted(c.put(changes...))
	c.Reaches(c.id, "Wait_For_Shoot")
	return operation
}

func (c call) ready(changes ...fields) {
	c.Accepted(c.put(changes...))
	c.Ends(c.id, "succeeded")
}

// held starts an operation on a ready instance whose Shoot Gardener ignores, and returns the operation's id.
func (c call) held(begin func() harness.Reply) string {
	c.garden.HoldShoot(c.garden.ShootOf(c.id).Name)
	operation := c.Accepted(begin())
	c.WaitsFor(c.id, model.ReasonWaitingForGardener)
	return operation
}

func (c call) failShoot() {
	c.garden.SetStatus(c.garden.ShootOf(c.id).Name, gardenStatus{State: "Failed", Description: "it broke"})
	c.Fails(c.id, model.ReasonGardenerFailed)
}

func (c call) deleted() {
	c.ready()
	c.Accepted(c.delete())
	c.Ends(c.id, "succeeded")
}

// osbErrors holds the error code that OSB prescribes for a refusal. Other replies have none.
var osbErrors = map[model.Reason]string{
	model.RefusedAsyncRequired:           "AsyncRequired",
	model.RefusedMaintenanceInfoConflict: "MaintenanceInfoConflict",
	model.RefusedOperationInProgress:     "ConcurrencyError",
	model.RefusedProvisioningFailed:      "ConcurrencyError",
}

// is requires a status, and checks the reason and OSB's error code. The reason of a success is empty.
func (c call) is(status int, reason model.Reason, reply harness.Reply) harness.Reply {
	c.t.Helper()
	require.Equal(c.t, status, reply.Status, reply.Body)
	assert.Equal(c.t, reason, reply.Reason(), reply.Body)
	assert.Equal(c.t, osbErrors[reason], reply.Error)
	return reply
}
