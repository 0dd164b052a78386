//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/simulator"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

const (
	// provisionings is how many are timed for each figure.
	provisionings = 7
	allowedDelay  = time.Second
	// leastBacklog is the queue depth that must be there before and after each timed provisioning.
	leastBacklog = 100
)

// BenchmarkIsolation times a new tenant's provisioning on an idle broker, and then on the same broker beside a
// backlog. The rate limit is the default.
func BenchmarkIsolation(b *testing.B) {
	b.Run("hanging", func(b *testing.B) {
		const size = 1000
		r := newIsolationRig(b, size)
		for _, shoot := range harness.Column(b, r.db, "SELECT shoot_name FROM instances WHERE "+r.inFleet) {
			r.clusters.Hang(shoot)
		}
		r.exec(`
			INSERT INTO bindings (name, runtime_id, binding_id, state, requests, predecessor, access, key_name, created_at, ends_at)
			SELECT 'expired-' || shoot_name, runtime_id, 'expired', $1, 0, '', '{"role":"view"}', '', now(), now()
			FROM instances WHERE `+r.inFleet, model.Revoked)
		r.exec("UPDATE instances SET bindings_due_at = now() WHERE " + r.inFleet)
		r.makeDue(model.WorkClusterTask)
		r.compare("1,000 hanging clusters", model.QueueClusters)

		revoking := func(request testenv.Request) bool { return strings.Contains(request.Path, "/expired-") }
		require.True(b, slices.ContainsFunc(r.clusters.Requests(harness.AllClusters), revoking), "no revocation was tried")
		require.Equal(b, size, r.count("bindings"), "a cluster has answered")
	})
	b.Run("renewals", func(b *testing.B) {
		r := newIsolationRig(b, 5000)
		issued := r.proxy.Count(http.MethodPost, "/adminkubeconfig")
		r.exec("UPDATE instances SET notes = jsonb_set(notes::jsonb, '{kubeconfig_renew_at}', to_jsonb(now())) WHERE " + r.inFleet)
		r.makeDue(model.WorkBackground)
		r.compare("5,000 renewals due", model.QueueBackground)
		require.Greater(b, r.proxy.Count(http.MethodPost, "/adminkubeconfig")-issued, 2*provisionings, "nothing was renewed")
	})
	b.Run("creates", func(b *testing.B) {
		r := newIsolationRig(b, 1)
		r.provision(1000)
		r.compare("1,000 creates", model.QueueRequests)
	})
}

// isolationRig is a broker with a fleet of ready runtimes, each of its own tenant.
type isolationRig struct {
	*rig
	proxy    *testenv.Proxy
	clusters *harness.Clusters
	// inFleet is the SQL condition that selects those runtimes.
	inFleet string
	// idle is the median time of a provisioning while the broker has nothing else to do.
	idle time.Duration
}

func newIsolationRig(b *testing.B, size int) *isolationRig {
	// With a pace, a provisioning waits for its Shoot, and so passes through the queue more than once.
	r := &isolationRig{rig: newRig(b, simulator.Options{Pace: time.Second})}
	r.proxy = testenv.NewProxy(b, r.access.Broker)
	r.clusters = harness.ProxyClusters(b, r.proxy)
	r.serve(r.proxy.Kubeconfig())
	ready := r.newTemplate()
	r.inFleet = "runtime_id LIKE '" + idStem(ready.runtimeID) + "%'"
	r.copy(ready, size-1)
	r.restart(r.proxy.Kubeconfig(), size)

	times := make([]time.Duration, provisionings)
	for i := range times {
		times[i] = r.timeProvisioning()
	}
	r.idle = median(times)
	return r
}

// makeDue has the fleet's timers run out now, with the class that the broker would have stored for them.
func (r *isolationRig) makeDue(class model.WorkClass) {
	r.exec("UPDATE leases SET due_at = now(), essential_at = now(), class = $1 WHERE "+r.inFleet, int(class))
}

// compare reports the time of a provisioning beside the backlog in a queue.
func (r *isolationRig) compare(backlog string, queue model.Queue) {
	depth := func() float64 { return r.metric(fmt.Sprintf("trellis_queue_depth{queue=%q}", queue)) }
	harness.Until(r.b, "there is a backlog", func() bool { return depth() >= leastBacklog })
	time.Sleep(3 * time.Second) // the backlog uses up the rate limiter's burst

	var times []time.Duration
	least, limit := depth(), r.idle+allowedDelay
	for len(times) < provisionings && least >= leastBacklog {
		times = append(times, r.timeProvisioning())
		least = min(least, depth())
	}
	// A provisioning that has waited for the whole backlog is a miss. A quick one without a backlog proves nothing.
	require.NotEmpty(r.b, times, "the backlog was gone before the first measurement")
	worst := slices.Max(times)
	require.True(r.b, least >= leastBacklog || worst > limit, "the backlog was gone before the last measurement")
	report(worst <= limit, "One provisioning beside "+backlog,
		fmt.Sprintf("median %.2f s, worst %.2f s; idle %.2f s; depth ≥ %.0f", median(times).Seconds(), worst.Seconds(), r.idle.Seconds(), least),
		"worst ≤ idle + 1 s")
}

// timeProvisioning returns the time from a new tenant's request until a poll says that it has succeeded.
func (r *isolationRig) timeProvisioning() time.Duration {
	id, start := harness.NewID(), time.Now()
	body := harness.TenantBody(id, "aws", `{"administrators":["admin@example.com"]}`)
	r.broker.Accepted(r.broker.Do(http.MethodPut, harness.InstancePath(id)+harness.Async, body))
	for r.broker.Poll(id, "").State == "in progress" {
		require.Less(r.b, time.Since(start), 10*time.Minute)
		time.Sleep(10 * time.Millisecond)
	}
	took := time.Since(start)
	r.broker.Ends(id, "succeeded")
	require.Equal(r.b, model.StepDone, r.broker.Step(id, "Sync_Administrators").State)
	require.NotEmpty(r.b, r.clusters.Requests(r.broker.Runtime(id).Shoot.Name), "the broker did not call the cluster")
	return took
}
