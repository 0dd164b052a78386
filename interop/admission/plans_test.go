package admission

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestEveryPlanAndUpdateIsAdmitted(t *testing.T) {
	tried := map[string]bool{}
	for name, text := range catalogs(t) {
		plans := plansIn(t, text)
		if len(plans) == 0 {
			t.Logf("%s has no plan for these providers", name)
			continue
		}
		t.Run(name, func(t *testing.T) {
			broker := serve(t, text)
			for _, p := range plans {
				tried[p.Provider] = true
				o := order{broker: broker, plan: p.withSchemas(t, broker.Platform)}
				t.Run(p.Name+"/defaults", func(t *testing.T) { o.provision(t, values{}).deprovision(t) })
				t.Run(p.Name+"/everything at once", o.everythingAtOnce)
				t.Run(p.Name+"/updates", o.updates)
				for _, own := range slices.Sorted(maps.Keys(p.Parameters)) {
					t.Run(p.Name+"/"+own, func(t *testing.T) { o.ownParameter(t, own) })
				}
			}
		})
	}
	assert.Len(t, tried, len(providers))
}

// serve runs the built broker.
func serve(t *testing.T, catalog string) *harness.Replica {
	t.Helper()
	return harness.Serve(t, "--catalog", harness.CatalogFile(t, catalog), "--database-url", testenv.SQLite(t),
		"--project", landscape.Project,
		"--garden-kubeconfig", garden.BrokerKubeconfig, "--management-kubeconfig", garden.BrokerKubeconfig)
}

// order is one plan of a running broker.
type order struct {
	broker *harness.Replica
	plan   plan
}

func (o order) everythingAtOnce(t *testing.T) {
	parameters := values{"networking": values{"nodes": "10.180.0.0/20", "pods": "100.64.0.0/12", "services": "100.104.0.0/13"}}
	_, changes := history(t, o.plan)
	for _, c := range slices.Backward(changes) { // each parameter gets its first value
		if c.parameter != "hibernated" && c.parameter != "deletionProtection" {
			parameters[c.parameter] = c.value
		}
	}
	o.provision(t, o.plan.create.offered(parameters)).deprovision(t)
}

func (o order) updates(t *testing.T) {
	start, changes := history(t, o.plan)
	for name := range o.plan.update.Properties {
		_, own := o.plan.Parameters[name]
		assert.True(t, own || slices.ContainsFunc(changes, func(c change) bool { return c.parameter == name }),
			"history has no update of %s", name)
	}

	i := o.provision(t, o.plan.create.offered(start))
	for _, c := range changes {
		if o.plan.update.Properties[c.parameter] == nil {
			t.Logf("the plan does not offer %s", c.parameter)
			continue
		}
		passed := t.Run(c.parameter, func(t *testing.T) {
			i.update(t, values{c.parameter: c.value}, !slices.Contains(outsideTheSpec, c.parameter))
		})
		require.True(t, passed, "later changes build on this one")
	}
	i.deprovision(t)
}

// ownParameter tries one of the plan's own parameters in a provision and, if it is optional and updatable, in an update.
func (o order) ownParameter(t *testing.T, name string) {
	own := o.plan.Parameters[name]
	require.NotNil(t, own.sample(), "give the parameter an example to try")
	o.provision(t, only(name, own.sample())).deprovision(t)
	switch {
	case own.Updatable != nil && !*own.Updatable:
	case own.Required:
		t.Log("no update is tried: every instance already has the example's value")
	default:
		i := o.provision(t, values{})
		i.update(t, only(name, own.sample()), false)
		i.deprovision(t)
	}
}

// instance is a cluster that has been provisioned.
type instance struct {
	order
	id, shoot string
}

// request is the body of a provision or an update.
type request struct {
	ServiceID    string `json:"service_id"`
	PlanID       string `json:"plan_id"`
	Organization string `json:"organization_guid,omitempty"`
	Space        string `json:"space_guid,omitempty"`
	Parameters   values `json:"parameters"`
}

func (o order) platform(t *testing.T) *harness.Platform {
	platform := o.broker.Platform
	platform.T = t
	return &platform
}

// send requires that the broker accepts a request.
func (o order) send(t *testing.T, method, id string, body request) {
	t.Helper()
	body.ServiceID, body.PlanID = o.plan.serviceID, o.plan.ID
	o.plan.addRequired(t, body.Parameters, method == http.MethodPatch)
	encoded, err := json.Marshal(body)
	require.NoError(t, err)
	platform := o.platform(t)
	platform.Accepted(platform.Do(method, harness.InstancePath(id)+harness.Async, string(encoded)))
}

// succeeds waits for the instance's operation. It ends the test at a webhook's first refusal, and shows that.
func (i instance) succeeds(t *testing.T) {
	t.Helper()
	harness.Until(t, "the operation has ended", func() bool {
		ended := i.platform(t).Poll(i.id, "").State != "in progress"
		assertNoRefusal(t, i.shoot)
		return ended
	})
	i.platform(t).Ends(i.id, "succeeded")
}

func (o order) provision(t *testing.T, parameters values) instance {
	t.Helper()
	i := instance{order: o, id: harness.NewID()}
	// Each instance has a tenant of its own, so that no quota is reached.
	o.send(t, http.MethodPut, i.id, request{Organization: i.id, Space: "space", Parameters: parameters})
	i.shoot = o.platform(t).Runtime(i.id).Shoot.Name
	i.succeeds(t)
	assertCreationReviewed(t, harness.Inspect(t, garden.Admin).Get(i.shoot))
	return i
}

func (i instance) update(t *testing.T, parameters values, mustChangeSpec bool) {
	t.Helper()
	g := harness.Inspect(t, garden.Admin)
	before := g.Get(i.shoot)
	i.send(t, http.MethodPatch, i.id, request{Parameters: parameters})
	i.succeeds(t)
	if after := g.Get(i.shoot); mustChangeSpec || !assert.ObjectsAreEqual(before.Spec, after.Spec) {
		assertUpdateReviewed(t, before, after)
	}
}

// deprovision first checks that the broker does not take what a mutator has added for drift.
func (i instance) deprovision(t *testing.T) {
	t.Helper()
	platform := i.platform(t)
	runtimeID := platform.Runtime(i.id).RuntimeID
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		report, err := platform.Admin().Drift(t.Context(), adminapi.DriftParams{})
		require.NoError(c, err)
		assert.Empty(c, slices.DeleteFunc(report.Findings, func(f adminapi.DriftFinding) bool { return f.RuntimeID != runtimeID }))
	}, harness.Timeout, 50*time.Millisecond)

	query := url.Values{"service_id": {i.plan.serviceID}, "plan_id": {i.plan.ID}}
	platform.Accepted(platform.Do(http.MethodDelete, harness.InstancePath(i.id)+harness.Async+"&"+query.Encode(), ""))
	i.succeeds(t)
}
