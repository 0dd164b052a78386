package cli

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestEachFilterNarrowsTheList(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	first := d.Provision("first", "aws", "")
	second := d.Provision("second", "gcp", "")
	gone := d.Provision("gone", "aws", "")
	d.Deprovision("gone")
	for filter, want := range map[string]string{
		"":                                "first second",
		"--plan gcp":                      "second",
		"--region " + first.Region:        "first",
		"--shoot " + second.Shoot.Name:    "second",
		"--id " + first.Operations[0].ID:  "first",
		"--tenant org --subaccount space": "first second",
		"--tenant other":                  "",
		"--subaccount other":              "",
		"--version 1.2":                   "",
		"--troubled":                      "",
		"--state deleted":                 gone.RuntimeID,
		"--deleted --plan aws":            "first " + gone.RuntimeID,
	} {
		assert.Equal(t, strings.Fields(want), strings.Fields(d.run(strings.Fields("runtimes list -o name "+filter)...)), filter)
	}
	assert.Regexp(t, `^INSTANCE +PLAN +REGION +STATE +SHOOT +VERSION +AGE\nfirst `, d.run("runtimes", "list"))
	assert.Regexp(t, `^first .* `+first.RuntimeID, d.run("runtimes", "list", "-o", "wide", "--no-headers"))
	assert.JSONEq(t, `{"runtimes": []}`, d.run("runtimes", "list", "--tenant", "other", "-o", "json"))
	assert.Contains(t, d.refused("runtimes", "list", "--state", "redy"), `did you mean "ready"?`)
	assert.Contains(t, d.refused("runtimes", "list", "--tenant", ""), "it is empty")
	assert.Contains(t, d.refused("runtimes", "get", ""), "the id is empty")
	assert.Contains(t, d.refused("events", "--limit", "-1"), "--limit must be")
}

func TestAKubeconfigIsIssuedAndTheSecretRenewed(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	before := d.Provision("demo", "aws", "")
	assert.NotEmpty(t, harness.Open(t, []byte(d.run("runtimes", "kubeconfig", "demo"))).Host)
	issued := decoded[adminapi.Kubeconfig](t, d.run("runtimes", "kubeconfig", "demo", "--lifetime", "2h", "-o", "json"))
	assert.WithinDuration(t, time.Now().Add(2*time.Hour), issued.ExpiresAt, time.Minute)
	assert.Contains(t, d.refused("runtimes", "kubeconfig", "demo", "--lifetime", "1s"), "from 10m to 8h")

	assert.Contains(t, d.run("runtimes", "renew", "demo", "--wait"), "is renewed")
	assert.True(t, d.Runtime("demo").Secret.WrittenAt.After(before.Secret.WrittenAt))

	d.ManagementProxy.Inject(testenv.Fault{Path: "/secrets", Status: http.StatusForbidden, Message: "the role is gone"})
	assert.Contains(t, d.refused("runtimes", "renew", "demo", "--wait"), "the role is gone")
	assert.Regexp(t, `Skipped: +Sync_Kubeconfig.*the role is gone`, d.run("runtimes", "get", "demo"))
}

func TestDriftIsShownAndRepaired(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	shoot := d.Provision("demo", "aws", `{"autoScalerMax": 5}`).Shoot.Name
	assert.Contains(t, d.run("runtimes", "repair", "demo"), "Nothing has drifted")
	assert.Contains(t, d.run("drift"), "There is no drift")

	workers := d.Garden.Get(shoot).Spec.Provider.Workers
	workers[0].Maximum = 9
	encoded, err := json.Marshal(workers)
	require.NoError(t, err)
	d.Garden.Patch(shoot, `{"spec":{"provider":{"workers":`+string(encoded)+`}}}`)
	report := d.start("drift").exits(exitBadAnswer)
	assert.Regexp(t, `changed-spec +demo +`+shoot, report)
	assert.Contains(t, report, "workers[cpu-worker-0].maximum is 9, and should be 5")
	assert.Contains(t, report, "trellis runtimes repair demo")

	assert.Regexp(t, `State: +succeeded`, d.run("runtimes", "repair", "demo", "--wait"))
	assert.Empty(t, decoded[adminapi.DriftReport](t, d.run("drift", "-o", "json")).Findings)
}

func TestAMissingSecretIsRepairedOnceWorkGoesOn(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	runtime := d.Provision("demo", "aws", "")
	d.run("operations", "pause")
	require.NoError(t, d.Garden.Secrets.Delete(t.Context(), runtime.Secret.Name, metav1.DeleteOptions{}))
	harness.Until(t, "the broker misses the Secret", func() bool {
		report, err := d.Admin().Drift(t.Context(), adminapi.DriftParams{})
		return err == nil && len(report.Findings) > 0
	})
	repair := d.start("runtimes", "repair", "demo", "--wait")
	repair.prints("all work is paused")
	d.run("operations", "resume")
	assert.Contains(t, repair.exits(0), "is renewed")
	assert.NotNil(t, d.Garden.SecretOf(runtime.RuntimeID))
}

func TestAPreviewShowsTheShootOrItsChanges(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	provision := d.run("runtimes", "preview", "--plan", "aws", "-c", `{"autoScalerMax": 7}`)
	var shoot gardener.Shoot
	require.NoError(t, yaml.UnmarshalStrict([]byte(provision), &shoot))
	assert.Equal(t, "Shoot", shoot.Kind)
	assert.EqualValues(t, 7, shoot.Spec.Provider.Workers[0].Maximum)
	assert.Contains(t, provision, "# Gardener accepts this.")

	d.Provision("demo", "aws", `{"autoScalerMax": 5}`)
	assert.Contains(t, d.run("runtimes", "preview", "demo", "-c", `{"autoScalerMax": 7}`), ".maximum\n  - 5\n  + 7\n\nNo node would be replaced.")
	assert.Contains(t, d.run("runtimes", "preview", "demo", "-c", `{"volumeSizeGi": 200}`), "The nodes of cpu-worker-0 would be replaced")
	assert.Contains(t, d.refused("runtimes", "preview"), "--plan is not set")
	assert.Contains(t, d.refused("runtimes", "preview", "demo", "other"), "usage:")
	assert.Contains(t, d.refused("runtimes", "preview", "demo", "-c", `{"colour": 1}`), "colour")

	d.GardenProxy.Inject(testenv.Fault{Method: http.MethodPost, Path: "/shoots", Status: http.StatusForbidden, Message: "over quota"})
	assert.Regexp(t, `# Gardener refuses this: .*over quota`, d.start("runtimes", "preview", "--plan", "aws").exits(exitBadAnswer))
}

func TestVariablesMeantForOtherCommandsChangeNothing(t *testing.T) {
	d := newFixture(t)
	d.Provision("demo", "aws", "")
	for _, name := range []string{"VERSION", "REGION", "PLAN", "ID", "STATE", "TENANT", "SHOOT", "TROUBLED", "WATCH", "LIMIT", "RUNTIME", "PARAMETERS"} {
		t.Setenv("TRELLIS_"+name, "other")
	}
	assert.Contains(t, d.run("runtimes", "list"), "demo")
	assert.Contains(t, d.run("operations", "list"), "demo")
	assert.Contains(t, d.run("runtimes", "preview", "demo"), "The Shoot would not change.")
	assert.Contains(t, d.run("runtimes", "list", "--help"), "never read from a TRELLIS_ variable")
	t.Setenv("TRELLIS_OUTPUT", "json")
	assert.Len(t, decoded[adminapi.RuntimeList](t, d.run("runtimes", "list")).Runtimes, 1)
}

func TestAViewersTokenReadsAndNoMore(t *testing.T) {
	d := newFixture(t)
	t.Setenv("TRELLIS_ADMIN_TOKEN", "")
	assert.Contains(t, d.refused("runtimes", "list"), "TRELLIS_VIEWER_TOKEN")

	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir(filepath.Dir(localCredentials), 0o700))
	require.NoError(t, os.WriteFile(localCredentials, []byte("export TRELLIS_ADMIN_TOKEN="+harness.Secrets.AdminToken), 0o600))
	d.run("operations", "resume")

	t.Setenv("TRELLIS_VIEWER_TOKEN", harness.Secrets.ViewerToken)
	d.run("runtimes", "list")
	assert.Contains(t, d.refused("operations", "pause"), "admin")
}

func TestASuspendedRuntimeDoesNotJustLookReady(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.Provision("demo", "aws", "")
	d.Accepted(d.SetActive("demo", false))
	d.Ends("demo", "succeeded")
	assert.Equal(t, "ready,suspended", strings.Fields(d.run("runtimes", "list", "--no-headers"))[3])
	assert.Regexp(t, `State: +ready\nHold: +suspended`, d.run("runtimes", "get", "demo"))
	d.Deprovision("demo")
	assert.NotContains(t, d.run("runtimes", "list", "--deleted", "-o", "wide"), "suspended")
}

func TestADeviationOutsideTheShootIsNamed(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "  "+string(model.FieldModules)+" cannot be compared, and a failed update may have changed it\n",
		drawn(t, func(t table) { drawDeviations(t, []shoot.FieldDrift{{Field: model.FieldModules}}) }))
}

func TestEachOfTheseAloneNeedsAttention(t *testing.T) {
	t.Parallel()
	assert.True(t, needsAttention(adminapi.FleetSummary{Work: adminapi.PauseStatus{DeletionStoppedAt: new(time.Now())}}))
	assert.True(t, needsAttention(adminapi.FleetSummary{Rollouts: map[model.RolloutState]int{model.RolloutHalted: 1}}))
	assert.True(t, needsAttention(adminapi.FleetSummary{Pools: []accountpool.Summary{{Waiting: 1}}}))
	assert.False(t, needsAttention(adminapi.FleetSummary{Pools: []accountpool.Summary{{Dirty: 1}}, Rollouts: map[model.RolloutState]int{model.RolloutPaused: 1}}))
}

func TestARuntimeShowsItsConditionsAndItsLastError(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.Provision("fine", "aws", "")
	shown := d.run("runtimes", "get", "fine")
	assert.Regexp(t, `\nShootPresent +True +ShootFound `, shown)
	assert.NotContains(t, shown, "Last error")

	operation, name := d.held("broken")
	d.fail(name, "no more \x1b[2JVPCs")
	d.Ends("broken", "failed")
	shown = d.run("runtimes", "get", "broken")
	assert.Regexp(t, `\nLast error: +ERR_INFRA_QUOTA_EXCEEDED in Wait_For_Shoot\nWhose problem: +the operator's\n`, shown)
	assert.Regexp(t, `\nProvisioned +False `, shown)
	assert.Contains(t, shown, `no more \x1b[2JVPCs`)
	assert.NotContains(t, shown, "\x1b")
	assert.Regexp(t, `\nReason: +ERR_INFRA_QUOTA_EXCEEDED\n`, d.run("operations", "get", operation))
}

func TestTheLastErrorsMessageIsShownBesideOtherTrouble(t *testing.T) {
	t.Parallel()
	last := &adminapi.LastError{Reason: model.ReasonTimeout, Owner: model.OwnerCloud, Message: "too slow"}
	shown := drawn(t, func(t table) { drawLastError(t, last, "the Shoot does not exist") })
	assert.Regexp(t, `^Last error: +Timeout: too slow\nWhose problem: +the cloud's\n$`, shown)
}

func TestASkippedStepIsDismissedWithAReason(t *testing.T) {
	t.Parallel()
	d := newFixture(t, func(w *harness.World) { w.RetryFast(time.Millisecond, "Delete_Kubeconfig") })
	d.Provision("gone", "aws", "")
	d.ManagementProxy.Inject(testenv.Fault{Method: http.MethodDelete, Status: http.StatusForbidden})
	d.Deprovision("gone")
	assert.Contains(t, d.refused("runtimes", "dismiss", "gone", "--reason", "kept"), "--step is not set")
	assert.Contains(t, d.refused("runtimes", "dismiss", "gone", "--step", "Delete_Kubeconfig"), "the reason is missing")
	assert.Regexp(t, `Dismissed:? +Delete_Kubeconfig`, d.run("runtimes", "dismiss", "gone", "--step", "Delete_Kubeconfig", "--reason", "kept"))
	assert.Contains(t, d.run("events"), "Delete_Kubeconfig: kept")
	assert.Contains(t, d.run("operations", "pause", "--spare-essentials"), "except for renewing kubeconfigs")
}
