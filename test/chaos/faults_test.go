//go:build chaos

package chaos

import (
	"net/http"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// Each round injects all faults in a random order, so that even a short run has each.
var faults = []struct {
	name    string
	inflict func(f *replicaSet, victim int)
}{
	{"kill", func(f *replicaSet, victim int) {
		f.replica(victim).Kill()
		f.start(victim)
	}},
	{"freeze", func(f *replicaSet, victim int) {
		frozen := f.replica(victim)
		require.NoError(f.t, frozen.Signal(syscall.SIGSTOP))
		time.Sleep(11 * time.Second) // longer than a lease
		require.NoError(f.t, frozen.Signal(syscall.SIGCONT))
	}},
	{"database restart", func(f *replicaSet, _ int) { require.NoError(f.t, f.postgres.Restart()) }},
	{"dropped replies", func(f *replicaSet, _ int) {
		for _, method := range []string{http.MethodPost, http.MethodPatch, http.MethodPut, http.MethodDelete} {
			f.gardenProxy.Inject(testenv.Fault{Method: method, Times: 4, DropReply: true})
			f.managementProxy.Inject(testenv.Fault{Method: method, Times: 2, DropReply: true})
		}
	}},
	{"cut watches", func(f *replicaSet, _ int) {
		f.gardenProxy.CutWatches()
		f.managementProxy.CutWatches()
	}},
	{"hanging clusters", func(f *replicaSet, _ int) {
		defer f.clusters.Hang(harness.AllClusters)()
		time.Sleep(6 * time.Second) // longer than the broker waits for a cluster
	}},
	{"management outage", (*replicaSet).managementOutage},
	{"read-only database", (*replicaSet).readOnlyDatabase},
	{"vanishing Shoot", (*replicaSet).vanishShoot},
}
