//go:build bench

package bench

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/simulator"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

const selectOnly, simpleUpdate = "pgbench -S -M prepared", "pgbench -N"

// BenchmarkFleet grows a fleet to 10,000 instances, and measures on the way.
func BenchmarkFleet(b *testing.B) {
	r := newRig(b, simulator.Options{})
	r.garden.HoldProject()
	r.serve(r.kubeconfig)
	r.provision(10_000)
	r.untilAllWait()
	r.reportMemory(250)
	r.settle()
	reads := r.pgbench("-S", "-M", "prepared")
	reportRate("last_operation of running operations", r.read("/last_operation", "Wait_For_Shoot"), selectOnly, reads, 0.35)

	r.garden.ReleaseProject()
	r.untilAllEnd()
	r.settle()
	reads = r.pgbench("-S", "-M", "prepared")
	reportRate("GET instance", r.read("", "autoScalerMax"), selectOnly, reads, 0.25)

	writes, start := r.pgbench("-N"), time.Now()
	r.provision(1000)
	r.untilAllEnd()
	reportRate("1,000 provisions to succeeded, no rate limit", 1000/time.Since(start).Seconds(), simpleUpdate, writes, 0.02)
	require.Empty(b, harness.Column(b, r.db, "SELECT error FROM operations WHERE state <> 'succeeded'"))
}

func (r *rig) reportMemory(limit float64) {
	resident := r.metric("process_resident_memory_bytes") / (1 << 20)
	report(resident <= limit, fmt.Sprintf("Memory, %d operations waiting", len(r.ids)), fmt.Sprintf("%.0f MiB resident", resident), fmt.Sprintf("≤ %g MiB", limit))
}

// BenchmarkGrowth accepts provisions without working on them, up to 100,000.
func BenchmarkGrowth(b *testing.B) {
	r := newRig(b, simulator.Options{})
	r.serve(r.kubeconfig, "--workers=0")
	var polls, accepts []float64
	for _, size := range []int{10_000, 100_000} {
		r.provision(size - len(r.ids))
		r.settle()
		polls = append(polls, r.read("/last_operation", "in progress"))
		writes := r.pgbench("-N")
		accepts = append(accepts, r.provision(5000))
		reportRate(fmt.Sprintf("Provisions accepted, at %d instances", size), accepts[len(accepts)-1], simpleUpdate, writes, 0.2)
	}
	for i, rates := range [][]float64{polls, accepts} {
		change := 100 * (rates[1]/rates[0] - 1)
		report(change > -20, []string{"Polls", "Accepts"}[i]+", from 10,000 to 100,000 instances",
			fmt.Sprintf("%.0f/s to %.0f/s = %+.0f %%", rates[0], rates[1], change), "a fall of under 20 %")
	}
}

// BenchmarkCatalog compares with a process that does nothing but serve the same bytes.
func BenchmarkCatalog(b *testing.B) {
	r := newRig(b, simulator.Options{})
	r.serve(r.kubeconfig)
	bare := exec.Command(os.Args[0])
	bare.Env = append(os.Environ(), bareBody+"="+r.broker.Do(http.MethodGet, "/v2/catalog", "").Body)
	url, err := testenv.StartProcess(b, bare).WaitForStdoutLine(b.Context(), "http://")
	require.NoError(b, err)
	catalog := load{method: http.MethodGet, path: func(int) string { return "/v2/catalog" }, status: http.StatusOK, text: `{"services"`}
	catalog.url = url
	baseline := catalog.forTime(b, sample)
	catalog.url = r.broker.BrokerURL
	reportRate("Catalog", catalog.forTime(b, sample), "a bare Go handler", baseline, 0.7)
}

const bareBody = "TRELLIS_BENCH_BARE_BODY"

func TestMain(m *testing.M) {
	body := []byte(os.Getenv(bareBody))
	if len(body) == 0 {
		os.Exit(m.Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println("http://" + listener.Addr().String())
	length := strconv.Itoa(len(body))
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { //nolint:errcheck // it serves until the signal
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(body)
	}))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	<-ctx.Done()
}

// BenchmarkWaiting leaves 1,000 operations waiting, and then lets others finish among them.
func BenchmarkWaiting(b *testing.B) {
	r := newRig(b, simulator.Options{Pace: 100 * time.Millisecond}) // so that the step is waiting when a Shoot gets ready
	proxy := testenv.NewProxy(b, r.access.Broker)
	r.garden.HoldProject()
	r.serve(proxy.Kubeconfig())
	r.provision(1000)
	r.untilAllWait()
	r.reportMemory(100)

	requests, busy := len(proxy.Requests()), r.metric("process_cpu_seconds_total")
	time.Sleep(time.Minute)
	requests, busy = len(proxy.Requests())-requests, (r.metric("process_cpu_seconds_total")-busy)/60*100
	report(requests == 0 && busy < 2, "1,000 operations waiting, for a minute", fmt.Sprintf("%d garden requests, %.2f %% of a core", requests, busy), "none, and under 2 %")

	r.holdEach()
	delays := r.delays(200)
	p99 := delays[len(delays)*99/100]
	report(p99 <= 250*time.Millisecond, "Shoot ready → succeeded, 1,000 others waiting",
		fmt.Sprintf("median %s, p99 %s", delays[len(delays)/2].Round(time.Millisecond), p99.Round(time.Millisecond)), "p99 ≤ 250 ms")
}

// BenchmarkLocalGarden is the second half of BenchmarkWaiting on Gardener's own API server.
func BenchmarkLocalGarden(b *testing.B) {
	r, local := newRig(b, simulator.Options{}), testenv.LocalGarden(b, "--shared-control-plane")
	r.garden = harness.Inspect(b, local.Admin)
	r.garden.HoldProject()
	r.serve(local.BrokerKubeconfig)
	r.provision(1000)
	r.untilAllWait()
	r.holdEach()

	delays, issuing := r.delays(21), make([]time.Duration, 21)
	shoot := r.broker.Runtime(r.ids[len(r.ids)-1]).Shoot.Name
	for i := range issuing {
		start := time.Now()
		_, err := r.garden.AdminKubeconfig(shoot, time.Hour)
		require.NoError(b, err)
		issuing[i] = time.Since(start)
	}
	slices.Sort(issuing)
	report(delays[10] <= issuing[10]+500*time.Millisecond, "The same on the local garden",
		fmt.Sprintf("median %s; one adminkubeconfig request %s", delays[10].Round(time.Millisecond), issuing[10].Round(time.Millisecond)), "≤ that + 500 ms")
}

// holdEach keeps the Shoots that exist waiting, and lets the gardenlet build new ones.
func (r *rig) holdEach() {
	for _, name := range harness.Column(r.b, r.db, "SELECT shoot_name FROM instances") {
		r.garden.HoldShoot(name)
	}
	r.garden.ReleaseProject()
}

// delays provisions n instances in turn, and returns, sorted, how long after a watch of our own
// saw each Shoot succeed a poll said so.
func (r *rig) delays(n int) (delays []time.Duration) {
	for range n {
		id := harness.NewID()
		r.ids = append(r.ids, id)
		watch, err := r.garden.Shoots.Watch(r.b.Context(), metav1.ListOptions{LabelSelector: label.InstanceID + "=" + id})
		require.NoError(r.b, err)
		r.broker.Accepted(r.broker.Put(id, "aws", ""))
		for event := range watch.ResultChan() {
			if last := event.Object.(*gardener.Shoot).Status.LastOperation; last != nil && last.State == gardener.LastOperationStateSucceeded {
				break
			}
		}
		ready := time.Now()
		for r.broker.Poll(id, "").State != "succeeded" {
			require.Less(r.b, time.Since(ready), time.Minute)
			time.Sleep(2 * time.Millisecond)
		}
		delays = append(delays, time.Since(ready))
		watch.Stop()
	}
	slices.Sort(delays)
	return delays
}
