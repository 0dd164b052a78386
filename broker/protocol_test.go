package broker_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

type gardenStatus = gardentest.Status

type row struct {
	name string
	run  func(c call)
}

func TestProtocol(t *testing.T) {
	for _, platform := range platforms {
		t.Run(platform.name, func(t *testing.T) {
			t.Parallel()
			testenv.Databases(t, func(t *testing.T, url string) {
				garden := harness.Simulated(t)
				w := harness.NewWorld(t, garden, url).Start()
				for _, rows := range [][]row{anyRequest, provisions, updates, fetchesAndPolls, deprovisions, bindings} {
					for _, row := range rows {
						t.Run(row.name, func(t *testing.T) {
							caller := &harness.Platform{T: t, BrokerURL: w.BrokerURL, AdminURL: w.AdminURL}
							row.run(call{platform, caller, harness.Inspect(t, garden.Admin), t, harness.NewID()})
						})
					}
				}
			})
		})
	}
}

// everyRoute returns a request for each route and verb.
func (c call) everyRoute() (requests []*http.Request) {
	binding := harness.BindingPath(c.id, "b")
	for _, r := range [][3]string{
		{http.MethodPut, c.path() + harness.Async, c.provisionBody()}, {http.MethodGet, c.path()},
		{http.MethodPatch, c.path() + harness.Async, c.updateBody()},
		{http.MethodDelete, c.path() + harness.DeleteQuery}, {http.MethodGet, c.path() + "/last_operation"},
		{http.MethodPut, binding, c.common().String()}, {http.MethodGet, binding},
		{http.MethodDelete, binding + harness.DeleteQuery}, {http.MethodGet, binding + "/last_operation"},
	} {
		requests = append(requests, c.request(r[0], r[1], r[2]))
	}
	return requests
}

// refusedEverywhere sends a bad body to each route that takes one, and checks that nothing is stored.
func (c call) refusedEverywhere(status int, reason model.Reason, says, body string) {
	c.t.Helper()
	for _, r := range [][2]string{
		{http.MethodPut, c.path() + harness.Async},
		{http.MethodPatch, c.path() + harness.Async},
		{http.MethodPut, harness.BindingPath(c.id, "b")},
	} {
		assert.Contains(c.t, c.is(status, reason, c.do(r[0], r[1], body)).Description, says)
	}
	c.is(404, model.RefusedInstanceNotFound, c.poll(""))
}

var anyRequest = []row{
	{"wrong credentials", func(c call) {
		for _, request := range append(c.everyRoute(), c.request(http.MethodGet, "/v2/catalog", "")) {
			request.SetBasicAuth(harness.Secrets.Username, "wrong")
			assert.NotEmpty(c.t, c.is(401, model.RefusedUnauthenticated, c.send(request)).Header.Get("WWW-Authenticate"))
		}
	}},
	{"no version, or an old one", func(c call) {
		for _, version := range []string{"", "2.12", "1.14", "3.0", "2", "two"} {
			for _, request := range c.everyRoute() {
				request.Header.Set("X-Broker-API-Version", version)
				c.is(412, model.RefusedUnsupportedAPIVersion, c.send(request))
			}
		}
	}},
	{"malformed JSON", func(c call) {
		for body, says := range map[string]string{
			"":                         "must be a JSON object",
			"[]":                       "must be a JSON object",
			`{"service_id":`:           "ends too early",
			`{"a":1,}`:                 "not valid JSON",
			c.provisionBody() + "junk": "text after", `{"plan_id":"a","plan_id":"b"}`: "twice", "{\"a\":\"\xff\"}": "UTF-8",
			`{"plan_id":7}`: "plan_id has the wrong JSON type", `{"parameters":"{}"}`: "parameters must be a JSON object",
		} {
			c.refusedEverywhere(400, model.RefusedInvalidRequest, says, body)
		}
	}},
	{"unknown service or plan", func(c call) {
		c.refusedEverywhere(400, model.RefusedPlanNotFound, "service_id", c.provisionBody(fields{"service_id": `"nothing"`}))
		c.refusedEverywhere(400, model.RefusedPlanNotFound, "service_id", c.provisionBody(fields{"service_id": ""}))
		c.refusedEverywhere(400, model.RefusedPlanNotFound, "use the id, not the name", c.provisionBody(fields{"plan_id": `"aws"`}))
	}},
	{"too large, too deep, too long", func(c call) {
		c.refusedEverywhere(413, model.RefusedBodyTooLarge, "256 KiB", c.provisionBody(fields{"padding": quoted(strings.Repeat("x", 256<<10))}))
		nested := strings.Repeat("[", 32) + strings.Repeat("]", 32)
		c.refusedEverywhere(400, model.RefusedInvalidRequest, "deeper than 32", c.provisionBody(fields{"padding": nested}))
		c.id = strings.Repeat("ü", 128)
		for _, request := range c.everyRoute() {
			assert.Contains(c.t, c.is(400, model.RefusedInvalidRequest, c.send(request)).Description, "256 bytes")
		}
		c.id = c.id[2:] + "x"
		c.ready(fields{"padding": strings.Repeat("[", 31) + strings.Repeat("]", 31)})
	}},
	{"unknown fields outside the parameters", func(c call) {
		c.ready(fields{"from_the_future": `{"a":[1]}`, "context": `{"platform":"x","novel":{"b":2}}`})
	}},
	{"an id may be anything", func(c call) {
		for _, odd := range []string{"a/b", "100%", "%2F", "Ünï cödé?#", "..", "'; --"} {
			c.id = harness.NewID() + odd
			c.ready()
			assert.Equal(c.t, c.id, c.Runtime(c.id).InstanceID)
			c.is(201, "", c.bind(odd+odd))
			c.is(200, "", c.unbind(odd+odd))
		}
		c.id = "a\x00b"
		c.is(400, model.RefusedInvalidRequest, c.put())
	}},
	{"no optional header, context or content type", func(c call) {
		for i, r := range [][2]string{
			{c.path() + harness.Async, c.provisionBody(fields{"context": ""})},
			{harness.BindingPath(c.id, "b"), "\ufeff" + harness.BindBody("")},
		} {
			request := c.NewRequest(http.MethodPut, r[0], r[1])
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // what curl -d sends
			c.is([]int{202, 201}[i], "", c.send(request))
			c.Ends(c.id, "succeeded")
		}
	}},
	{"the originating identity is recorded", func(c call) {
		c.ready()
		assert.Regexp(c.t, "^"+c.name+"/user", c.Runtime(c.id).Operations[0].RequestedBy)
	}},
	{"the catalog", func(c call) {
		reply := c.is(200, "", c.do(http.MethodGet, "/v2/catalog", ""))
		var catalog struct {
			Services []struct {
				Plans []struct {
					Rotatable       bool              `json:"binding_rotatable"`
					MaintenanceInfo map[string]string `json:"maintenance_info"`
					Schemas         map[string]map[string]struct {
						Parameters struct {
							Draft string `json:"$schema"`
						}
					}
				}
			}
		}
		require.NoError(c.t, json.Unmarshal([]byte(reply.Body), &catalog))
		require.Len(c.t, catalog.Services[0].Plans, 5)
		for _, plan := range catalog.Services[0].Plans {
			assert.True(c.t, plan.Rotatable)
			assert.Len(c.t, plan.MaintenanceInfo, 2, "a version and a description, and nothing else")
			for _, schema := range [][2]string{
				{"service_instance", "create"}, {"service_instance", "update"}, {"service_binding", "create"},
			} {
				assert.Contains(c.t, plan.Schemas[schema[0]][schema[1]].Parameters.Draft, "draft-04")
			}
		}
		assert.NotContains(c.t, reply.Body, "maximum_polling_duration")

		again := c.request(http.MethodGet, "/v2/catalog", "")
		again.Header.Set("If-None-Match", reply.Header.Get("ETag"))
		assert.Equal(c.t, http.StatusNotModified, c.Send(again).Status)
	}},
}

var provisions = []row{
	{"PUT without accepts_incomplete", func(c call) {
		c.is(422, model.RefusedAsyncRequired, c.do(http.MethodPut, c.path(), c.provisionBody()))
		c.is(404, model.RefusedInstanceNotFound, c.poll(""))
	}},
	{"PUT with invalid parameters", func(c call) {
		mistakes := parameters(`{"machineType":"m6.large","regoin":"x","autoScalerMax":"3"}`)
		description := c.is(400, model.RefusedInvalidParameters, c.put(mistakes)).Description
		for _, want := range []string{
			`did you mean "m6i.large"`, `did you mean "region"`, "autoScalerMax: must be a whole number",
		} {
			assert.Contains(c.t, description, want)
		}
		c.is(404, model.RefusedInstanceNotFound, c.poll(""))
	}},
	{"PUT and maintenance_info", func(c call) {
		c.is(422, model.RefusedMaintenanceInfoConflict, c.put(fields{"maintenance_info": `{"version":"0.9.0"}`}))
		c.ready(fields{"maintenance_info": `{"version":""}`})
		c.is(200, "", c.put(fields{"maintenance_info": `{"version":"1.0.0"}`}))
	}},
	{"PUT without organization or space", func(c call) {
		c.is(400, model.RefusedInvalidRequest, c.put(fields{"organization_guid": `""`}))
		c.is(400, model.RefusedInvalidRequest, c.put(fields{"space_guid": ""}))
	}},
	{"PUT again, by value", func(c call) {
		operation := c.running(parameters(`{"name":"a","autoScalerMax":5,"additionalWorkerNodePools":[]}`))
		same := fields{"parameters": `{"autoScalerMax":5.0,"additionalWorkerNodePools":null,"name":"a"}`, "context": c.renamed}
		assert.Equal(c.t, operation, c.Accepted(c.put(same)))
		c.garden.ReleaseProject()
		c.Ends(c.id, "succeeded")
		c.is(200, "", c.put(same))
	}},
	{"PUT with another plan, other parameters or another tenant", func(c call) {
		c.ready()
		for _, other := range []fields{plan("gcp"), parameters(`{"name":"b"}`), {"context": c.otherTenant}} {
			c.is(409, model.RefusedInstanceExists, c.put(other))
		}
	}},
	{"PUT again after it failed", func(c call) {
		first := c.running()
		shoot := c.garden.ShootOf(c.id)
		c.failShoot()
		assert.NotEqual(c.t, first, c.Accepted(c.put()))
		c.garden.ReleaseProject()
		c.Ends(c.id, "succeeded")
		assert.Equal(c.t, shoot.UID, c.garden.ShootOf(c.id).UID)
	}},
	{"PUT again after it was deleted", func(c call) {
		c.deleted()
		old := c.Runtime(c.id).RuntimeID
		c.ready()
		assert.NotEqual(c.t, old, c.Runtime(c.id).RuntimeID)
	}},
	{"PUT during deletion", func(c call) {
		c.ready()
		c.held(c.delete)
		c.is(422, model.RefusedOperationInProgress, c.put())
	}},
}

var updates = []row{
	{"PATCH of an unknown, unfinished or deleted instance", func(c call) {
		c.is(404, model.RefusedInstanceNotFound, c.patch())
		c.deleted()
		c.is(404, model.RefusedInstanceNotFound, c.patch())
		c.running()
		c.is(422, model.RefusedOperationInProgress, c.patch(parameters(`{"name":"b"}`)))
	}},
	{"PATCH that is refused changes nothing", func(c call) {
		c.ready()
		c.is(422, model.RefusedAsyncRequired, c.do(http.MethodPatch, c.path(), c.updateBody(parameters(`{"name":"b"}`))))
		c.is(422, model.RefusedMaintenanceInfoConflict, c.patch(fields{"maintenance_info": `{"version":"2.0.0"}`}))
		c.is(400, model.RefusedInvalidParameters, c.patch(parameters(`{"autoScalerMin":21}`)))
		c.is(400, model.RefusedInvalidParameters, c.patch(parameters(`{"machinType":null}`)))
		for _, impossible := range []fields{
			plan("gcp"), plan("trial"),
			parameters(`{"region":"eu-west-2"}`), parameters(`{"networking":{"nodes":"10.180.0.0/16"}}`),
			parameters(`{"kubernetesVersion":"1.34"}`), parameters(`{"zones":["eu-central-1a"]}`),
		} {
			c.is(422, model.RefusedChangeNotAllowed, c.patch(impossible))
		}
		assert.Len(c.t, c.Runtime(c.id).Operations, 1)
	}},
	{"PATCH that changes nothing", func(c call) {
		c.ready(parameters(`{"name":"a"}`))
		for _, nothing := range []fields{
			{},
			{"plan_id": ""},
			{"maintenance_info": `{"version":"1.0.0"}`},
			parameters(`{"name":"a","oidc":null,"additionalWorkerNodePools":[]}`),
		} {
			c.is(200, "", c.patch(nothing))
		}
	}},
	{"PATCH again while running, and others meanwhile", func(c call) {
		c.ready()
		change := func() harness.Reply { return c.patch(parameters(`{"autoScalerMax":5}`)) }
		assert.Equal(c.t, c.held(change), c.Accepted(change()))
		c.is(422, model.RefusedOperationInProgress, c.patch(parameters(`{"autoScalerMax":6}`)))
		c.is(422, model.RefusedOperationInProgress, c.put())
		assert.JSONEq(c.t, "{}", string(c.is(200, "", c.get()).Parameters))
	}},
	{"PATCH of the context alone", func(c call) {
		c.ready()
		c.Accepted(c.patch(fields{"context": c.renamed}))
		c.Ends(c.id, "succeeded")
		assert.Equal(c.t, "renamed", c.garden.ShootOf(c.id).Annotations["trellis-broker.github.io/name"])
		assert.JSONEq(c.t, "{}", string(c.get().Parameters))
	}},
	{"PATCH that failed", func(c call) {
		c.ready()
		operation := c.held(func() harness.Reply { return c.patch(parameters(`{"autoScalerMax":5}`)) })
		c.failShoot()
		reply := c.poll(operation)
		assert.Equal(c.t, []*bool{new(true), new(true)}, []*bool{reply.InstanceUsable, reply.UpdateRepeatable})
		assert.NotEqual(c.t, operation, c.Accepted(c.patch()), "even one that changes nothing is worth a try now")
	}},
}

var fetchesAndPolls = []row{
	{"GET of an unknown, unfinished or deleted instance", func(c call) {
		c.is(404, model.RefusedInstanceNotFound, c.get())
		c.deleted()
		c.is(404, model.RefusedInstanceNotFound, c.get())
		c.running()
		c.is(404, model.RefusedInstanceNotProvisioned, c.get())
	}},
	{"GET returns the parameters as sent", func(c call) {
		sent := `{"name":"<b>&","networking":{"nodes":"10.180.0.0/16"},"administrators":[]}`
		c.ready(parameters(sent))
		reply := c.is(200, "", c.get())
		assert.JSONEq(c.t, sent, string(reply.Parameters))
		assert.Equal(c.t, harness.PlanID("aws"), reply.PlanID)
		assert.Contains(c.t, reply.Body, `"maintenance_info":{"version":"1.0.0"}`)
	}},
	{"last_operation while running", func(c call) {
		reply := c.is(200, "", c.poll(c.running()))
		assert.Equal(c.t, "in progress", reply.State)
		assert.NotEmpty(c.t, reply.Header.Get("Retry-After"))
	}},
	{"last_operation without an operation of this instance", func(c call) {
		other := c
		other.id = harness.NewID()
		foreign := c.Accepted(other.put())
		c.Ends(other.id, "succeeded")
		c.running()
		for _, operation := range []string{"", "junk", "%00", foreign} {
			assert.Equal(c.t, "in progress", c.is(200, "", c.poll(operation)).State)
		}
	}},
	{"last_operation after a failed deletion", func(c call) {
		c.ready()
		operation := c.held(c.delete)
		c.failShoot()
		reply := c.poll(operation)
		assert.Equal(c.t, new(false), reply.InstanceUsable)
		assert.Nil(c.t, reply.UpdateRepeatable)
		assert.Empty(c.t, reply.Header.Get("Retry-After"))
	}},
	{"last_operation after deletion, and of what never was", func(c call) {
		c.is(404, model.RefusedInstanceNotFound, c.poll("x"))
		c.deleted()
		for range 2 {
			assert.Equal(c.t, "succeeded", c.is(200, "", c.poll("")).State)
		}
	}},
}

var deprovisions = []row{
	{"DELETE without accepts_incomplete", func(c call) {
		c.ready()
		c.is(422, model.RefusedAsyncRequired, c.do(http.MethodDelete, c.path()+"?service_id=s&plan_id=p", ""))
		c.is(400, model.RefusedInvalidRequest, c.do(http.MethodDelete, c.path()+harness.Async, ""))
		c.is(200, "", c.get())
	}},
	{"DELETE during another operation", func(c call) {
		provision := c.running()
		c.Accepted(c.delete())
		assert.Equal(c.t, "failed", c.poll(provision).State)
	}},
	{"DELETE again while running", func(c call) {
		c.ready()
		assert.Equal(c.t, c.held(c.delete), c.Accepted(c.delete()))
	}},
	{"DELETE of an unknown or deleted instance", func(c call) {
		assert.JSONEq(c.t, "{}", c.is(410, model.RefusedInstanceGone, c.delete()).Body)
		c.deleted()
		assert.JSONEq(c.t, "{}", c.is(410, model.RefusedInstanceGone, c.delete()).Body)
	}},
}

var bindings = []row{
	{"bind, again, and with other parameters", func(c call) {
		c.ready()
		created := c.is(201, "", c.bind("b", parameters(`{"role":"view","expiration_seconds":1000}`)))
		expiry, err := time.Parse("2006-01-02T15:04:05.0Z", created.Metadata.ExpiresAt)
		require.NoError(c.t, err)
		renewal, err := time.Parse("2006-01-02T15:04:05.0Z", created.Metadata.RenewBefore)
		require.NoError(c.t, err)
		assert.WithinDuration(c.t, time.Now().Add(1000*time.Second), expiry, time.Minute)
		assert.WithinDuration(c.t, time.Now().Add(800*time.Second), renewal, time.Minute)
		assert.Equal(c.t, created.Metadata.ExpiresAt, created.Credentials.ExpiresAt)
		assert.Contains(c.t, created.Credentials.Kubeconfig, "server: "+created.Credentials.Server)

		repeated := c.is(200, "", c.bind("b", parameters(`{"expiration_seconds":1000,"role":"view"}`)))
		assert.Equal(c.t, created.Body, repeated.Body)
		c.is(409, model.RefusedBindingExists, c.bind("b", parameters(`{"role":"edit"}`)))
		fetched := c.is(200, "", c.getBinding("b"))
		assert.Equal(c.t, created.Credentials, fetched.Credentials)
		assert.Equal(c.t, created.Metadata, fetched.Metadata)
		polled := c.is(200, "", c.do(http.MethodGet, harness.BindingPath(c.id, "b")+"/last_operation", ""))
		assert.Equal(c.t, "succeeded", polled.State)
	}},
	{"bind with invalid parameters", func(c call) {
		c.ready()
		tooShort := c.is(400, model.RefusedInvalidParameters, c.bind("b", parameters(`{"expiration_seconds":599}`)))
		assert.Contains(c.t, tooShort.Description, "from 600 to 2592000")
		misspelled := c.is(400, model.RefusedInvalidParameters, c.bind("b", parameters(`{"role":"viewer"}`)))
		assert.Contains(c.t, misspelled.Description, `did you mean "view"`)
		c.is(404, model.RefusedBindingNotFound, c.getBinding("b"))
	}},
	{"bind to an instance that is not ready", func(c call) {
		c.is(404, model.RefusedInstanceNotFound, c.bind("b"))
		c.running()
		c.is(422, model.RefusedOperationInProgress, c.bind("b"))
		c.failShoot()
		c.is(422, model.RefusedProvisioningFailed, c.bind("b"))
	}},
	{"bind with a predecessor", func(c call) {
		c.ready()
		first := c.is(201, "", c.bind("first", parameters(`{"role":"view"}`)))
		alone := func() harness.Reply {
			return c.do(http.MethodPut, harness.BindingPath(c.id, "alone"), `{"predecessor_binding_id":"first"}`)
		}
		assert.NotEqual(c.t, first.Credentials.Kubeconfig, c.is(201, "", alone()).Credentials.Kubeconfig)
		c.is(201, "", c.bind("normal", fields{"predecessor_binding_id": `"first"`}))
		for _, id := range []string{"first", "alone", "normal"} {
			assert.JSONEq(c.t, `{"role":"view"}`, string(c.is(200, "", c.getBinding(id)).Parameters))
		}
		c.is(200, "", c.unbind("first"))
		c.is(200, "", alone())
		c.is(400, model.RefusedPredecessorNotFound, c.bind("orphan", fields{"predecessor_binding_id": `"first"`}))
	}},
	{"an unknown binding", func(c call) {
		c.is(404, model.RefusedInstanceNotFound, c.getBinding("b"))
		assert.JSONEq(c.t, "{}", c.is(410, model.RefusedInstanceGone, c.unbind("b")).Body)
		c.ready()
		c.is(404, model.RefusedBindingNotFound, c.getBinding("b"))
		assert.JSONEq(c.t, "{}", c.is(410, model.RefusedBindingGone, c.unbind("b")).Body)
	}},
}
