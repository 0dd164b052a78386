package scenario

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/app"
	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestAWrongSettingStopsTheBrokerAndIsNamed(t *testing.T) {
	w := newWorld(t)
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	dead := testenv.NewProxy(t, w.GardenProxy.Config())
	dead.Down()
	nowhere := strings.TrimPrefix(dead.Config().Host, "http://")
	deadEnd := file(`{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],` +
		`"clusters":[{"name":"c","cluster":{"server":"http://` + nowhere + `"}}]}`)
	t.Log("hunter2 stands for a secret, which no message may repeat")

	right := w.Config
	for _, c := range []struct {
		want   string
		mangle func(*app.Config)
	}{
		{"TRELLIS_BROKER_PASSWORD, TRELLIS_ADMIN_TOKEN", func(c *app.Config) { c.Secrets.Password, c.Secrets.AdminToken = "", "" }},
		{"TRELLIS_ENCRYPTION_KEYS: key 1 must be", func(c *app.Config) { c.Secrets.EncryptionKeys = "hunter2" }},
		{`TRELLIS_ENCRYPTION_KEYS: key "k" must be 32 bytes`, func(c *app.Config) { c.Secrets.EncryptionKeys = "k:hunter2=" }},
		{"--database-url: it must be postgres://", func(c *app.Config) { c.DatabaseURL = "mysql://u:hunter2@db/x" }},
		{"--database-url: it is not a valid", func(c *app.Config) { c.DatabaseURL = "postgres://u:hunter2@" + nowhere + "x/x" }},
		{"--database-url: failed to connect", func(c *app.Config) { c.DatabaseURL = "postgres://u:hunter2@" + nowhere + "/x" }},
		{"--database-url: open ", func(c *app.Config) { c.DatabaseURL = "sqlite:" + t.TempDir() + "/no/such.db" }},
		{"--database-url: opening ", func(c *app.Config) { c.DatabaseURL = "sqlite:" + file(strings.Repeat("not a database", 100)) }},
		{"--garden-kubeconfig is not set", func(c *app.Config) { c.GardenKubeconfig = "" }},
		{"--garden-kubeconfig: stat ", func(c *app.Config) { c.GardenKubeconfig += ".missing" }},
		{"is not a readable kubeconfig", func(c *app.Config) { c.GardenKubeconfig = file("token: hunter2: [") }},
		{"names no cluster", func(c *app.Config) { c.GardenKubeconfig = file("") }},
		{"--garden-kubeconfig: reading kube-system/cluster-identity", func(c *app.Config) { c.GardenKubeconfig = deadEnd }},
		{"--project is not set", func(c *app.Config) { c.Project = "" }},
		{"--project prod cannot be used", func(c *app.Config) { c.Project = "prod" }},
		{"--management-kubeconfig cannot create and list Secrets", func(c *app.Config) { c.ManagementKubeconfig = deadEnd }},
		{"--secret-namespace elsewhere", func(c *app.Config) { c.SecretNamespace = "elsewhere" }},
		{"--catalog: open ", func(c *app.Config) { c.Catalog = t.TempDir() + "/missing.yaml" }},
		{`cloud profile "gpc"`, func(c *app.Config) {
			c.Catalog = file(edited(catalog.Builtin, "cloudProfile: gcp", "cloudProfile: gpc"))
		}},
		{"--workers must be", func(c *app.Config) { c.Workers = -1 }},
		{"--listen must be HOST:PORT", func(c *app.Config) { c.Listen = "8080" }},
		{"--admin-listen: listen tcp", func(c *app.Config) { c.AdminListen = nowhere }},
		{`--step-limit: there is no step "Sync"`, func(c *app.Config) { c.StepLimits = map[string]time.Duration{"Sync": time.Second} }},
		{"--simulate brings its own", func(c *app.Config) { c.Simulate = true }},
	} {
		w.Config = right
		c.mangle(&w.Config)
		if err := w.TryStart(); assert.ErrorContains(t, err, c.want) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	w.Config = right
	w.Start()
}

func TestADatabaseIsNeverUsedWithAnotherGarden(t *testing.T) {
	w := newWorld(t).RetryFast(time.Minute, "Delete_Shoot").Start()
	runtime := w.Provision(w.ID, "aws", "")
	w.Stop()

	other := harness.Simulated(t)
	harness.Inspect(t, other.Admin).Rename("another")
	stranger := harness.NewWorld(t, other, w.Config.DatabaseURL)
	assert.ErrorContains(t, stranger.TryStart(), `lead to project "dev" of garden "another"`)

	// The same address may come to lead elsewhere while the broker runs.
	w.Start()
	harness.Until(t, "the watch runs", func() bool { return w.Runtime(w.ID).Shoot.Exists })
	restore := w.Garden.Rename("impostor")
	w.Garden.Delete(runtime.Shoot.Name)
	w.Garden.WaitUntilGone(runtime.Shoot.Name)
	w.Accepted(w.Delete(w.ID))
	w.WaitsFor(w.ID, model.ReasonGardenUnreachable)
	w.Says(w.ID, `now leads to garden "impostor"`)
	restore()
	w.Ends(w.ID, "succeeded")

	w.Garden.Rename("impostor")
	w.GardenProxy.CutWatches()
	harness.Until(t, "the watch has noticed", func() bool { return w.Runtime(w.ID).Shoot.Stale != "" })
	w.Accepted(w.Put(w.ID, "aws", ""))
	harness.Until(t, "the step is blocked", func() bool { return w.Step(w.ID, "Create_Shoot").State == model.StepBlocked })
	assert.Empty(t, w.Garden.ShootsOf(w.ID))

	w.GardenProxy.Inject(testenv.Fault{Status: http.StatusServiceUnavailable})
	w.Config.ProjectNamespace = "garden-other"
	assert.ErrorContains(t, w.TryStart(), "in namespace garden-other")
}

func TestAPlanWithInstancesCannotVanishButCanRetire(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID, "gcp", "")
	w.UseCatalog(edited(catalog.Builtin, harness.PlanID("gcp"), "another-id"))
	assert.ErrorContains(t, w.TryStart(), "--catalog lacks plan gcp (id "+harness.PlanID("gcp")+"), which still has instances (1)")

	w.UseCatalog(edited(catalog.Builtin, "name: gcp\n", "name: gcp\n        retired: true\n")).Start()
	assert.NotContains(t, w.Do(http.MethodGet, "/v2/catalog", "").Body, harness.PlanID("gcp"))
	retired := w.Refused(w.Put(w.ID+"-2", "gcp", ""), http.StatusBadRequest, model.RefusedInvalidParameters)
	assert.Contains(t, retired.Description, "not on sale")
	assert.Equal(t, http.StatusOK, w.Put(w.ID, "gcp", "").Status)
	w.Deprovision(w.ID)
}

func TestStartUpDoesNotReadTombstones(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID+"-deleted", "aws", "")
	w.Deprovision(w.ID + "-deleted")
	runtime := w.Provision(w.ID, "aws", "")
	w.Stop()
	// A resync that read this row could never get past it.
	db := harness.OpenDatabase(t, w.Config.DatabaseURL)
	must(db.ExecContext(t.Context(), `UPDATE instances SET spec = '"unreadable"' WHERE deleted_at IS NOT NULL`))(t)
	must(db.ExecContext(t.Context(), `UPDATE leases SET due_at = NULL, woken = FALSE`))(t)
	require.NoError(t, w.Garden.Secrets.Delete(t.Context(), runtime.Secret.Name, metav1.DeleteOptions{}))

	w.Start()
	harness.Until(t, "the resync restores the Secret", func() bool { return w.Garden.SecretOf(runtime.RuntimeID) != nil })
}
