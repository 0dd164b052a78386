//go:build chaos

package chaos

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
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
const replicaCount, customerCount, accountCount = 3, 4, 14

// replicaSet is the system under test.
type replicaSet struct {
	t        *testing.T
	garden   harness.Garden
	postgres *testenv.PostgresServer
	catalog  string

	gardenProxy, managementProxy *testenv.Proxy
	clusters                     *harness.Clusters
	hider                        *harness.ShootHider

	// These three are for the test's own goroutine, which inflicts the faults.
	random        *rand.Rand
	witnessSecret string
	absences      []absence
	// hiddenAccount is the account of the Shoot that has vanished, until the broker has dealt with its return.
	hiddenAccount atomic.Pointer[string]

	mu       sync.Mutex
	replicas [replicaCount]*harness.Replica
}

func (f *replicaSet) replica(i int) *harness.Replica {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.replicas[i]
}

func (f *replicaSet) start(i int) {
	replica := harness.Serve(f.t, append([]string{
		"--database-url", f.postgres.URL, "--project=dev", "--catalog", f.catalog,
		"--garden-kubeconfig", f.gardenProxy.Kubeconfig(), "--management-kubeconfig", f.managementProxy.Kubeconfig(),
	}, stepFlags...)...)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replicas[i] = replica
}

func TestChaos(t *testing.T) {
	postgres, err := testenv.StartPostgres(testenv.PostgresOptions{})
	if errors.Is(err, testenv.ErrNoPostgres) {
		testenv.Skip(t, err.Error())
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, postgres.Stop()) })
	local := testenv.LocalGarden(t, "--shared-control-plane")
	f := &replicaSet{
		t: t, garden: harness.Inspect(t, local.Admin), postgres: postgres, random: rand.New(rand.NewPCG(*seed, 0)),
		gardenProxy: testenv.NewProxy(t, local.Broker), managementProxy: testenv.NewProxy(t, local.Broker),
	}
	f.clusters, f.hider = harness.ProxyClusters(t, f.gardenProxy), harness.NewShootHider(f.garden, f.gardenProxy)
	f.catalog = harness.CatalogFile(t, harness.PooledCatalog("dedicatedPool: aws, clustersPerAccount: 2"))
	for i := range accountCount {
		f.garden.AddAccount(fmt.Sprint("account-", i), "hyperscalerType=aws")
	}
	for i := range replicaCount {
		f.start(i)
	}
	f.provisionWitness()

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
	inflicted := map[string]int{}
	for end := time.Now().Add(*duration); time.Now().Before(end); {
		for _, i := range f.random.Perm(len(faults)) {
			time.Sleep(time.Duration(f.random.IntN(2000)) * time.Millisecond)
			start := time.Now()
			faults[i].inflict(f, f.random.IntN(replicaCount))
			t.Logf("%s: %s, for %s", start.Format(time.TimeOnly), faults[i].name, time.Since(start).Round(time.Second))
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
	require.NotEmpty(t, f.clusters.Requests(harness.AllClusters), "the broker must reach clusters through their proxy")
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
