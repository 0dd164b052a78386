//go:build bench

package bench

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/app"
	"github.com/trellis-broker/trellis/internal/simulator"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// BenchmarkRestart measures the peak memory of a start with 20,000 ready runtimes.
func BenchmarkRestart(b *testing.B) {
	const size = 20_000
	r := newRig(b, simulator.Options{})
	r.serve(r.kubeconfig)
	ready := r.newTemplate()
	r.restart(r.kubeconfig, 1)
	idle := r.memoryStatus("VmHWM")
	r.copy(ready, size-1)

	for _, lists := range []string{"streamed", "paged"} {
		proxy := testenv.NewProxy(b, r.access.Broker)
		if lists == "paged" {
			proxy.Inject(testenv.Fault{
				StreamedList: true, Status: http.StatusUnprocessableEntity,
				Message: "sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled",
			})
		}
		cost := r.restart(proxy.Kubeconfig(), size)
		peak := r.memoryStatus("VmHWM")
		for _, resource := range []string{"/shoots", "/secrets"} {
			paged := slices.ContainsFunc(proxy.Requests(), func(request testenv.Request) bool {
				return request.NextPage && strings.HasSuffix(request.Path, resource)
			})
			require.Equal(b, lists == "paged", paged, "whether %s were listed in pages", resource)
		}
		report(peak <= 300, fmt.Sprintf("Restart with %d runtimes, %s lists", size, lists),
			fmt.Sprintf("%.0f MiB at the peak, in %.1f s; %.0f MiB with one runtime", peak, cost.took.Seconds(), idle), "≤ 300 MiB")
	}
}

// BenchmarkTombstones compares a start with 1,000 live runtimes before and after 100,000 deleted ones are added.
func BenchmarkTombstones(b *testing.B) {
	const live, deleted = 1000, 100_000
	r := newRig(b, simulator.Options{})
	r.serve(r.kubeconfig)
	tombstone := r.newTombstone() // it is made first, so a resync that read tombstones would read them first
	r.copy(r.newTemplate(), live-1)
	tookWithout, cpuWithout := r.medianRestart(live)
	r.copy(tombstone, deleted-1)
	require.Equal(b, deleted, r.count("instances WHERE state = 'deleted'"))
	took, cpu := r.medianRestart(live)

	compare := func(what string, with, without, noise time.Duration) {
		report(with <= without+without/5+noise, fmt.Sprintf("Start-up with %d tombstones, %s", deleted, what),
			fmt.Sprintf("%.2f s; %.2f s without them", with.Seconds(), without.Seconds()), fmt.Sprintf("≤ 1.2 × that + %s", noise))
	}
	compare("time", took, tookWithout, 200*time.Millisecond)
	compare("CPU", cpu, cpuWithout, 50*time.Millisecond)
}

func (r *rig) medianRestart(live int) (took, cpu time.Duration) {
	var times, cpus []time.Duration
	for range 5 {
		cost := r.restart(r.kubeconfig, live)
		times, cpus = append(times, cost.took), append(cpus, cost.cpu)
	}
	return median(times), median(cpus)
}

func median(values []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// startCost is the time and the CPU time that a broker has used since it was started.
type startCost struct{ took, cpu time.Duration }

// restart starts the broker with the default rate limit. It returns once the watches have listed every live
// runtime's objects, the resync has reached the last runtime, and the process is quiet.
func (r *rig) restart(kubeconfig string, live int) startCost {
	require.NoError(r.b, r.broker.Stop())
	// No timer and no event points to this wrong version, so only a resync has it corrected.
	last := harness.Column(r.b, r.db, "SELECT max(runtime_id) FROM instances WHERE deleted_at IS NULL")[0]
	r.exec(`UPDATE instances SET notes = jsonb_set(notes::jsonb, '{kubernetes_version}', '"1.0.0"') WHERE runtime_id = $1`, last)

	start := time.Now()
	r.serve(kubeconfig, fmt.Sprint("--garden-qps=", app.Defaults().GardenQPS))
	ctx, cancel := context.WithTimeout(r.b.Context(), 10*time.Minute)
	defer cancel()
	for _, objects := range []string{"Shoots", "Secrets"} {
		line, err := r.broker.WaitForLine(ctx, fmt.Sprintf(`"msg":"a watch has listed","objects":%q`, objects))
		require.NoError(r.b, err)
		require.Contains(r.b, line, fmt.Sprintf(`"count":%d}`, live))
	}
	r.until("SELECT 1 FROM instances WHERE runtime_id = '" + last + "' AND notes->>'kubernetes_version' = '1.0.0'")
	cost := r.untilQuiet(ctx, start)
	require.Equal(r.b, live, r.count("instances WHERE state = 'ready' AND owed = ''"))
	return cost
}

// untilQuiet waits for a second in which the broker uses under 5 % of a core, and returns the cost up to the
// beginning of that second.
func (r *rig) untilQuiet(ctx context.Context, start time.Time) startCost {
	const perSecond = 20
	var samples []startCost
	for ; ; time.Sleep(time.Second / perSecond) {
		require.NoError(r.b, ctx.Err(), "waiting until the broker is quiet")
		samples = append(samples, startCost{took: time.Since(start), cpu: r.cpuTime()})
		if len(samples) <= perSecond {
			continue
		}
		earlier, now := samples[len(samples)-1-perSecond], samples[len(samples)-1]
		if now.cpu-earlier.cpu < 50*time.Millisecond {
			return earlier
		}
	}
}

// cpuTime reads /proc, because a scrape of the metrics would itself make the broker work.
func (r *rig) cpuTime() time.Duration {
	const tick = 10 * time.Millisecond // Linux's USER_HZ
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", r.broker.PID()))
	require.NoError(r.b, err)
	fields := strings.Fields(string(stat))
	var user, system int64
	_, err = fmt.Sscan(fields[13]+" "+fields[14], &user, &system)
	require.NoError(r.b, err)
	return time.Duration(user+system) * tick
}
