//go:build chaos

package chaos

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

var (
	seed     = flag.Uint64("seed", 1, "fixes the requests and the faults")
	duration = flag.Duration("duration", 30*time.Second, "how long to send them for")
)

// There are enough accounts for every instance only if released accounts get cleaned.
const replicaCount, customerCount, accountCount = 3, 4, 13

// replicaSet is the system under test.
type replicaSet struct {
	t        *testing.T
	garden   harness.Garden
	proxy    *testenv.Proxy
	postgres *testenv.PostgresServer
	catalog  string

	mu       sync.Mutex
	replicas [replicaCount]*harness.Replica
}

func (f *replicaSet) replica(i int) *harness.Replica {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.replicas[i]
}

func (f *replicaSet) start(i int) {
	replica := harness.Serve(f.t, "--database-url", f.postgres.URL, "--project=dev", "--catalog", f.catalog,
		"--garden-kubeconfig", f.proxy.Kubeconfig(), "--management-kubeconfig", f.proxy.Kubeconfig())
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replicas[i] = replica
}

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
			f.proxy.Inject(testenv.Fault{Method: method, Times: 4, DropReply: true})
		}
	}},
	{"cut watches", func(f *replicaSet, _ int) { f.proxy.CutWatches() }},
}

func TestChaos(t *testing.T) {
	postgres, err := testenv.StartPostgres(testenv.PostgresOptions{})
	if errors.Is(err, testenv.ErrNoPostgres) {
		testenv.Skip(t, err.Error())
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, postgres.Stop()) })
	local := testenv.LocalGarden(t, "--shared-control-plane")
	f := &replicaSet{t: t, garden: harness.Inspect(t, local.Admin), proxy: testenv.NewProxy(t, local.Broker), postgres: postgres}
	f.catalog = harness.CatalogFile(t, harness.PooledCatalog("dedicatedPool: aws, clustersPerAccount: 2"))
	for i := range accountCount {
		f.garden.AddAccount(fmt.Sprint("account-", i), "hyperscalerType=aws")
	}
	for i := range replicaCount {
		f.start(i)
	}

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	customers := make([]*customer, customerCount)
	for i := range customers {
		customers[i] = newCustomer(f, fmt.Sprint("customer", i), rand.New(rand.NewPCG(*seed, uint64(i+1))))
		running.Go(func() { customers[i].run(ctx) })
	}
	running.Go(func() { f.rollOut(ctx) })
	// The janitor stays for the audit, since a provisioning may be waiting for an account.
	cleaning, stopCleaning := context.WithCancel(t.Context())
	var janitor sync.WaitGroup
	defer janitor.Wait()
	defer stopCleaning()
	janitor.Go(func() { f.cleanAccounts(cleaning) })
	random, inflicted := rand.New(rand.NewPCG(*seed, 0)), map[string]int{}
	for end := time.Now().Add(*duration); time.Now().Before(end); {
		for _, i := range random.Perm(len(faults)) {
			time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
			faults[i].inflict(f, random.IntN(replicaCount))
			inflicted[faults[i].name]++
		}
	}
	stop()
	running.Wait()

	var findings []string
	var tally tally
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(time.Second) {
		if findings, tally = f.audit(customers); len(findings) == 0 || time.Now().After(deadline) {
			break
		}
	}
	t.Logf("seed %d: faults %v; %+v", *seed, inflicted, tally)
	require.Empty(t, findings)
	require.NotContains(t, []int{tally.Live, tally.Deleted, tally.Updates, tally.Binds, tally.Upgraded}, 0, "the run must have done each kind of thing")

	// The audit must be able to fail: give an instance a second Shoot, of another tenant.
	twin := gardentest.NewShoot()
	twin.Labels = map[string]string{label.InstanceID: tally.Example, label.Prefix + "tenant": "stranger"}
	twin.Spec.CredentialsBindingName = f.garden.ShootOf(tally.Example).Spec.CredentialsBindingName
	stopCleaning()
	janitor.Wait()
	f.garden.Create(twin)
	findings, _ = f.audit(customers)
	assert.Contains(t, findings, tally.Example+" has 2 Shoots and 1 Secrets, and should have 1 of each")
	assert.Contains(t, findings, *twin.Spec.CredentialsBindingName+" has Shoots of two tenants")
}
