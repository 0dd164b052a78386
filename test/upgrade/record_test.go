package upgrade

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

var record = flag.Bool("record", false, "write the fixture of a schema version that has none yet")

func TestTheCurrentSchemaHasAFixture(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, url string) {
		w := newWorld(t, url).Start()
		version := harness.Column(t, harness.OpenDatabase(t, url), "SELECT max(version_id) FROM schema_versions")[0]
		stem := filepath.Join("testdata", "schema-"+version, dialectOf(url))
		if _, err := os.Stat(stem + ".database"); err != nil && *record {
			leaveInFlight(w)
			save(w, stem)
		}
		require.FileExists(t, stem+".database", "record it: go run ./test/withpostgres go test ./test/upgrade -run Fixture -record")
	})
}

func leaveInFlight(w *harness.World) {
	w.Provision("ready", "aws", readyParameters)
	w.Bound("ready", "kept", `{"role":"view"}`)
	for _, id := range []string{"updating", "deleting", "deleted"} {
		w.Provision(id, "aws", "")
	}
	w.Deprovision("deleted")
	w.Provision("upgrading", "openstack", `{"kubernetesVersion":"1.34"}`)
	w.Provision("suspended", "trial", "")
	w.Accepted(w.SetActive("suspended", false))
	w.Ends("suspended", "succeeded")
	_, err := w.Admin().BlockTenant(w.T.Context(), "blocked", adminapi.BlockTenantParams{}, adminapi.BlockRequest{})
	require.NoError(w.T, err)
	w.Garden.HoldProject()
	_, err = w.Admin().CreateRollout(w.T.Context(), model.RolloutPlan{Selector: model.Filter{ID: "upgrading"}, KubernetesVersion: "1.35"})
	require.NoError(w.T, err)
	harness.Until(w.T, "the upgrade is written", func() bool { return w.Step("upgrading", "Wait_For_Shoot_Upgrade").State == model.StepWaiting })
	w.Accepted(w.Put("building", "azure", ""))
	w.Accepted(w.Patch("updating", `{"autoScalerMax":9}`))
	w.Accepted(w.Delete("deleting"))
	for _, id := range []string{"building", "updating", "deleting"} {
		w.WaitsFor(id, model.ReasonWaitingForGardener)
	}
	w.Config.Workers = 0
	w.Accepted(w.Start().Put("accepted", "gcp", ""))
	w.Stop()
}

func save(w *harness.World, stem string) {
	t, url := w.T, w.Config.DatabaseURL
	require.NoError(t, os.MkdirAll(filepath.Dir(stem), 0o750))
	// The binding and the trial must outlive the fixture's age, and River's bookkeeping names this machine.
	statements := []string{
		"UPDATE bindings SET ends_at = '2200-01-01 00:00:00+00:00'",
		"UPDATE instances SET bindings_due_at = '2200-01-01 00:00:00+00:00' WHERE bindings_due_at IS NOT NULL",
		"UPDATE instances SET expires_at = '2200-01-01 00:00:00+00:00', deletes_at = '2200-01-08 00:00:00+00:00' WHERE expires_at IS NOT NULL",
		"DELETE FROM river_job WHERE state <> 'available'", "DELETE FROM river_leader", "DELETE FROM river_notification",
	}
	if dialectOf(url) == "sqlite" {
		statements = append(statements, "VACUUM INTO '"+stem+".database'")
	}
	db := harness.OpenDatabase(t, url)
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	if dialectOf(url) != "sqlite" {
		dump, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", url).Output()
		require.NoError(t, err)
		chatter := regexp.MustCompile(`(?m)^(--.*|\\.*|SET [a-z_]+ = .*;|SELECT pg_catalog.set_config.*|)\n`)
		require.NoError(t, os.WriteFile(stem+".database", chatter.ReplaceAll(dump, nil), 0o600))
	}
	shoots, err := w.Garden.Shoots.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	encoded, err := json.Marshal(shoots.Items)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(stem+".shoots.json", encoded, 0o600))
}
