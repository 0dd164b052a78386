//go:build e2e

package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// replicaSet is replicas on one database. What it tests is not Gardener's, so its garden is simulated.
type replicaSet struct {
	harness.Garden
	proxy    *testenv.Proxy
	database string
	t        *testing.T
}

func newFleet(t *testing.T) replicaSet {
	t.Parallel()
	garden := harness.Simulated(t)
	return replicaSet{harness.Inspect(t, garden.Admin), testenv.NewProxy(t, garden.Broker), testenv.Postgres(t), t}
}

func (f replicaSet) serve(flags ...string) *harness.Replica {
	f.t.Helper()
	return harness.Serve(f.t, append([]string{
		"--database-url", f.database, "--project=dev", "--garden-kubeconfig", f.proxy.Kubeconfig(), "--management-kubeconfig", f.proxy.Kubeconfig(),
	}, flags...)...)
}

// stuckInCreate has a replica begin Create_Shoot, and holds that call until release.
func (f replicaSet) stuckInCreate(replica *harness.Replica, id string) (release func()) {
	block := make(chan struct{})
	f.proxy.Inject(testenv.Fault{Method: http.MethodPost, Path: "/shoots", Times: 1, Block: block})
	before := f.proxy.Count(http.MethodPost, "/shoots")
	replica.Accepted(replica.Put(id, "aws", ""))
	harness.Until(f.t, "the call is on its way", func() bool { return f.proxy.Count(http.MethodPost, "/shoots") > before })
	return func() { close(block) }
}

func TestEachKindOfOperationSurvivesAKillAfterIts202(t *testing.T) {
	f := newFleet(t)
	for _, request := range []func(*harness.Replica) harness.Reply{
		func(r *harness.Replica) harness.Reply { return r.Put("one", "aws", "") },
		func(r *harness.Replica) harness.Reply { return r.Patch("one", `{"autoScalerMax":9}`) },
		func(r *harness.Replica) harness.Reply { return r.Delete("one") },
	} {
		killed := f.serve()
		operation := killed.Accepted(request(killed))
		killed.Kill()
		successor := f.serve()
		assert.Equal(t, model.Succeeded, successor.Awaited(operation).State)
		require.NoError(t, successor.Stop())
	}
	assert.Empty(t, f.ShootsOf("one"))
}

func TestAnotherReplicaResumesWhatAKilledOneWasDoing(t *testing.T) {
	f := newFleet(t)
	first := f.serve()
	f.HoldProject()
	first.Accepted(first.Put("waiting", "aws", ""))
	first.Reaches("waiting", "Wait_For_Shoot")
	release := f.stuckInCreate(first, "running")
	second, db := f.serve(), harness.OpenDatabase(t, f.database)
	// A new replica enqueues every operation. The first replica must not be killed while it holds one of those leases.
	harness.Until(t, "it is frozen while the waiting operation is neither queued nor leased", func() bool {
		require.NoError(t, first.Signal(syscall.SIGSTOP))
		attended := harness.Column(t, db, "SELECT 1 FROM leases JOIN instances USING (runtime_id) WHERE instance_id = 'waiting' AND (woken OR token <> '')")
		if len(attended) > 0 {
			require.NoError(t, first.Signal(syscall.SIGCONT))
		}
		return len(attended) == 0
	})
	first.Kill()
	release()
	f.ReleaseProject()

	second.Ends("waiting", "succeeded")
	assert.Equal(t, model.StepRunning, second.Step("running", "Create_Shoot").State, "the waiting operation ended before the dead replica's lease expired")
	second.Ends("running", "succeeded")
	assert.Len(t, f.ShootsOf("running"), 1)
}

func TestAReplicaThatIsFrozenAndThawedLeavesNothingBehind(t *testing.T) {
	f := newFleet(t)
	frozen := f.serve()
	release := f.stuckInCreate(frozen, "one")
	require.NoError(t, frozen.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = frozen.Signal(syscall.SIGCONT) })
	second := f.serve()
	second.Ends("one", "succeeded")
	second.Deprovision("one")
	before := second.Runtime("one")

	release()
	require.NoError(t, frozen.Signal(syscall.SIGCONT))
	harness.Until(t, "the late Shoot is deleted", func() bool { return f.proxy.Count(http.MethodDelete, before.Shoot.Name) == 2 })
	f.WaitUntilGone(before.Shoot.Name)
	assert.Equal(t, before.Operations, frozen.Runtime("one").Operations)
	frozen.Provision("two", "aws", "")
}

func TestSIGTERMTurnsReadinessOffGoesOnServingAndHandsOver(t *testing.T) {
	f := newFleet(t)
	leaving := f.serve("--shutdown-delay=6s")
	release := f.stuckInCreate(leaving, "one")
	defer release()
	second := f.serve()
	db := harness.OpenDatabase(t, f.database)
	token := harness.Column(t, db, "SELECT token FROM leases")
	require.NoError(t, leaving.Signal(syscall.SIGTERM))
	harness.Until(t, "it is not ready", func() bool { return leaving.Probe("/readyz") == http.StatusServiceUnavailable })
	assert.Equal(t, "in progress", leaving.Poll("one", "").State)
	require.NoError(t, leaving.Wait())
	assert.NotEqual(t, token, harness.Column(t, db, "SELECT token FROM leases"), "it gave its lease up, and did not leave it to run out")

	second.Ends("one", "succeeded")
	assert.Len(t, f.ShootsOf("one"), 1)
}

func TestASecondProcessOnOneSQLiteFileIsRefused(t *testing.T) {
	url := testenv.SQLite(t)
	harness.Serve(t, "--simulate", "--database-url", url)
	output, err := harness.Trellis(t, "serve", "--simulate", "--database-url", url, "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "--database-url: another process is using")
}
