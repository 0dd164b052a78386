// Package harness drives a broker from outside, as a platform and as an operator, for the test
// suites under test/.
package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/app"
	"github.com/trellis-broker/trellis/internal/catalog"
)

// Timeout is the longest that a test waits. It is enough for the local garden to start an API server on a busy machine.
const Timeout = time.Minute

// Secrets are those of every broker under test.
var Secrets = app.Secrets{
	Username: "platform", Password: "password-of-the-platform", AdminToken: "token-of-the-operator", ViewerToken: "token-of-a-viewer",
	EncryptionKeys: "first:MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=",
}

var builtin = func() *catalog.Service {
	loaded, err := catalog.Load("")
	if err != nil {
		panic(err)
	}
	return loaded.Services[0]
}()

// ServiceID is that of the built-in catalog.
func ServiceID() string { return builtin.ID }

// PlanID returns the id of a built-in plan. Any other name stands for itself.
func PlanID(name string) string {
	for _, plan := range builtin.Plans {
		if plan.Name == name {
			return plan.ID
		}
	}
	return name
}

// Platform sends OSB and admin requests. Its methods fail the test if there is no answer.
type Platform struct {
	T                   testing.TB
	BrokerURL, AdminURL string
	// Name is that of a platform in PlatformsFile, or empty for the default platform.
	Name string
}

// Reply is an answer, with the fields that OSB answers have.
type Reply struct {
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	Operation        string          `json:"operation"`
	State            string          `json:"state"`
	Description      string          `json:"description"`
	Error            string          `json:"error"`
	PlanID           string          `json:"plan_id"`
	Parameters       json.RawMessage `json:"parameters"`
	InstanceUsable   *bool           `json:"instance_usable"`
	UpdateRepeatable *bool           `json:"update_repeatable"`
	Credentials      struct {
		Kubeconfig string `json:"kubeconfig"`
		Server     string `json:"server"`
		ExpiresAt  string `json:"expires_at"`
	} `json:"credentials"`
	Metadata struct {
		ExpiresAt   string            `json:"expires_at"`
		RenewBefore string            `json:"renew_before"`
		Labels      map[string]string `json:"labels"`
	} `json:"metadata"`
}

// NewRequest returns an OSB request with credentials and a version.
func (p *Platform) NewRequest(method, path, body string) *http.Request {
	request, err := http.NewRequest(method, p.BrokerURL+path, strings.NewReader(body))
	require.NoError(p.T, err)
	request.SetBasicAuth(Secrets.Username, Secrets.Password)
	if p.Name != "" {
		request.SetBasicAuth(p.Name, PasswordOf(p.Name))
	}
	request.Header.Set("X-Broker-API-Version", "2.17")
	request.Header.Set("Content-Type", "application/json")
	return request
}

var client = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Try sends a request that may get no answer.
func Try(request *http.Request) (Reply, error) {
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	reply := Reply{Status: response.StatusCode, Header: response.Header, Body: string(body)}
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &reply)
	}
	return reply, err
}

// Send sends a request. It may be called from any goroutine.
func (p *Platform) Send(request *http.Request) Reply {
	p.T.Helper()
	reply, err := Try(request)
	assert.NoError(p.T, err, reply.Body)
	return reply
}

// AtOnce sends n requests at the same moment.
func AtOnce(n int, send func(i int) Reply) []Reply {
	replies, start := make([]Reply, n), make(chan struct{})
	var senders sync.WaitGroup
	for i := range n {
		senders.Go(func() {
			<-start
			replies[i] = send(i)
		})
	}
	close(start)
	senders.Wait()
	return replies
}

// Do sends an OSB request.
func (p *Platform) Do(method, path, body string) Reply {
	p.T.Helper()
	return p.Send(p.NewRequest(method, path, body))
}

// InstancePath returns an instance's route.
func InstancePath(id string) string { return "/v2/service_instances/" + url.PathEscape(id) }

// Async is the query without which nothing is changed.
const Async = "?accepts_incomplete=true"

// DeleteQuery is the query of a deprovision or an unbind.
var DeleteQuery = Async + "&service_id=" + ServiceID() + "&plan_id=" + PlanID("aws")

// ProvisionBody returns the body of a provision. Parameters are JSON, or empty for none.
func ProvisionBody(plan, parameters string) string {
	return fmt.Sprintf(`{"service_id":%q,"plan_id":%q,"organization_guid":"org","space_guid":"space","parameters":%s}`,
		ServiceID(), PlanID(plan), cmp.Or(parameters, "{}"))
}

// Put asks for an instance.
func (p *Platform) Put(id, plan, parameters string) Reply {
	p.T.Helper()
	return p.Do(http.MethodPut, InstancePath(id)+Async, ProvisionBody(plan, parameters))
}

// PatchWith sends an update whose body has these JSON fields beside the service.
func (p *Platform) PatchWith(id, fields string) Reply {
	p.T.Helper()
	return p.Do(http.MethodPatch, InstancePath(id)+Async, fmt.Sprintf(`{"service_id":%q,%s}`, ServiceID(), fields))
}

// Patch asks for other parameters.
func (p *Platform) Patch(id, parameters string) Reply {
	p.T.Helper()
	return p.PatchWith(id, `"parameters":`+parameters)
}

// Update changes parameters, and requires an operation that succeeds.
func (p *Platform) Update(id, parameters string) {
	p.T.Helper()
	p.Accepted(p.Patch(id, parameters))
	p.Ends(id, "succeeded")
}

// Get fetches an instance.
func (p *Platform) Get(id string) Reply {
	p.T.Helper()
	return p.Do(http.MethodGet, InstancePath(id), "")
}

// Delete asks for an instance's deletion.
func (p *Platform) Delete(id string) Reply {
	p.T.Helper()
	return p.Do(http.MethodDelete, InstancePath(id)+DeleteQuery, "")
}

// Poll calls last_operation. An empty operation means the latest.
func (p *Platform) Poll(id, operation string) Reply {
	p.T.Helper()
	return p.Do(http.MethodGet, InstancePath(id)+"/last_operation?operation="+operation, "")
}

// Accepted requires a 202, and returns the operation.
func (p *Platform) Accepted(reply Reply) string {
	p.T.Helper()
	require.Equal(p.T, http.StatusAccepted, reply.Status, reply.Body)
	require.NotEmpty(p.T, reply.Operation)
	return reply.Operation
}

// Until waits for a condition, on the test's own goroutine. What says what is being waited for.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) || t.Failed() {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func (p *Platform) pollUntil(id, what string, holds func(Reply) bool) (last Reply) {
	p.T.Helper()
	defer func() {
		if p.T.Failed() {
			p.T.Logf("the last poll of %s: %d %s", id, last.Status, last.Body)
		}
	}()
	Until(p.T, what, func() bool {
		last = p.Poll(id, "")
		return last.Status == http.StatusOK && (last.State != "in progress" || holds(last))
	})
	return last
}

// Says waits until an instance's operation is in progress with text in its description. Use it only to test
// the text that a customer reads. To test what happens, use Reaches or WaitsFor.
func (p *Platform) Says(id, text string) Reply {
	p.T.Helper()
	reply := p.pollUntil(id, "a poll says "+text, func(r Reply) bool { return strings.Contains(r.Description, text) })
	require.Equal(p.T, "in progress", reply.State, "waiting for %q, got %s", text, reply.Body)
	return reply
}

// Ends waits until an instance's operation has ended, and requires the given state.
func (p *Platform) Ends(id, state string) Reply {
	p.T.Helper()
	reply := p.pollUntil(id, "the operation has ended", func(Reply) bool { return false })
	require.Equal(p.T, state, reply.State, reply.Description)
	return reply
}

// Provision creates an instance, and returns its status once that has succeeded and the watch knows it.
func (p *Platform) Provision(id, plan, parameters string) (status adminapi.RuntimeStatus) {
	p.T.Helper()
	p.Accepted(p.Put(id, plan, parameters))
	p.Ends(id, "succeeded")
	Until(p.T, "the watch has caught up", func() bool {
		status = p.Runtime(id)
		kind, state, _ := strings.Cut(status.Shoot.Status, " ")
		return state == "Succeeded" || kind != "" && kind != "Create"
	})
	return status
}

// Deprovision deletes an instance, and requires that to succeed.
func (p *Platform) Deprovision(id string) {
	p.T.Helper()
	p.Accepted(p.Delete(id))
	p.Ends(id, "succeeded")
}

// Admin returns a client of the admin API.
func (p *Platform) Admin() adminapi.Client {
	return adminapi.Client{URL: p.AdminURL, Token: Secrets.AdminToken}
}

// Runtime returns an instance's status from the admin API.
func (p *Platform) Runtime(id string) adminapi.RuntimeStatus {
	p.T.Helper()
	status, err := p.Admin().Runtime(p.T.Context(), id)
	require.NoError(p.T, err)
	return status
}

// Step returns a step of an instance's latest operation, which is empty until it has begun.
func (p *Platform) Step(id, name string) adminapi.Step {
	p.T.Helper()
	for _, step := range p.Runtime(id).Operations[0].Steps {
		if step.Name == name {
			return step
		}
	}
	return adminapi.Step{}
}

// BindingPath returns a binding's route.
func BindingPath(instanceID, id string) string {
	return InstancePath(instanceID) + "/service_bindings/" + url.PathEscape(id)
}

// BindBody returns the body of a bind. Parameters are JSON, or empty for none.
func BindBody(parameters string) string {
	return fmt.Sprintf(`{"service_id":%q,"plan_id":%q,"parameters":%s}`, ServiceID(), PlanID("aws"), cmp.Or(parameters, "{}"))
}

// Bind asks for a binding.
func (p *Platform) Bind(instanceID, id, parameters string) Reply {
	p.T.Helper()
	return p.Do(http.MethodPut, BindingPath(instanceID, id), BindBody(parameters))
}

// Bound creates a binding, and returns its kubeconfig.
func (p *Platform) Bound(instanceID, id, parameters string) []byte {
	p.T.Helper()
	reply := p.Bind(instanceID, id, parameters)
	require.Equal(p.T, http.StatusCreated, reply.Status, reply.Body)
	return []byte(reply.Credentials.Kubeconfig)
}

// Unbind deletes a binding.
func (p *Platform) Unbind(instanceID, id string) Reply {
	p.T.Helper()
	return p.Do(http.MethodDelete, BindingPath(instanceID, id)+DeleteQuery, "")
}

// Awaited returns an operation of any origin once it has ended.
func (p *Platform) Awaited(id string) (op adminapi.Operation) {
	p.T.Helper()
	Until(p.T, "the operation has ended", func() bool {
		var err error
		op, err = p.Admin().Operation(p.T.Context(), id)
		require.NoError(p.T, err)
		return op.FinishedAt != nil
	})
	return op
}

// Probe returns the status of a route of the admin port that needs no token.
func (p *Platform) Probe(path string) int {
	p.T.Helper()
	request, err := http.NewRequest(http.MethodGet, p.AdminURL+path, nil)
	require.NoError(p.T, err)
	return p.Send(request).Status
}

// Metrics returns a scrape.
func (p *Platform) Metrics() string {
	p.T.Helper()
	request, err := http.NewRequest(http.MethodGet, p.AdminURL+"/metrics", nil)
	require.NoError(p.T, err)
	reply, _ := Try(request) // it is not JSON
	require.Equal(p.T, http.StatusOK, reply.Status)
	return reply.Body
}
