package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func try(t *testing.T, args ...string) (string, error) {
	var output bytes.Buffer
	root := NewRoot("")
	root.SetOut(&output)
	root.SetErr(&output)
	root.SetArgs(args)
	err := root.ExecuteContext(t.Context())
	return output.String(), err
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	output, err := try(t, args...)
	require.NoError(t, err, output)
	return output
}

// beside starts a broker, and sets the variables that lead the commands to it.
func beside(t *testing.T) *harness.World {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t)).Start()
	password := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(password, []byte(harness.Secrets.Password+"\r\n"), 0o600))
	for name, value := range map[string]string{
		"BROKER_URL": w.BrokerURL, "ADMIN_URL": w.AdminURL, "ADMIN_TOKEN": harness.Secrets.AdminToken,
		"BROKER_USERNAME": harness.Secrets.Username, "BROKER_PASSWORD": "", "BROKER_PASSWORD_FILE": password,
	} {
		t.Setenv("TRELLIS_"+name, value)
	}
	return w
}

func TestTheCommandsCarryAnInstanceThroughItsLife(t *testing.T) {
	w := beside(t)
	assert.Regexp(t, `kubernetes +aws +A cluster`, run(t, "client", "catalog"))
	assert.Contains(t, run(t, "client", "provision", "demo", "--plan", "aws", "-c", `{"autoScalerMax": 5}`, "--wait"), "demo: succeeded")
	assert.Contains(t, run(t, "client", "provision", "demo", "--plan", "aws", "-c", `{"autoScalerMax": 5}`), "already as requested")
	assert.Contains(t, run(t, "client", "status", "demo"), "demo: succeeded")
	assert.Contains(t, run(t, "client", "get", "demo", "-o", "yaml"), "autoScalerMax: 5")

	assert.Contains(t, run(t, "client", "update", "demo", "-c", `{"name": "renamed"}`, "--maintenance-version", "1.0.0", "--wait"), "update succeeded")

	kubeconfig := run(t, "client", "bind", "demo", "ci", "-c", `{"role":"view"}`)
	assert.Contains(t, kubeconfig, "token: ")
	assert.Equal(t, kubeconfig, run(t, "client", "get-binding", "demo", "ci"))
	assert.Contains(t, run(t, "client", "bind", "demo", "next", "--predecessor", "ci", "-o", "json"), `"renew_before"`)
	assert.Contains(t, run(t, "client", "binding-status", "demo", "ci"), "ci: succeeded")
	assert.Contains(t, run(t, "client", "unbind", "demo", "ci"), "unbound")

	assert.Regexp(t, `demo +aws +eu-central-1 +ready`, run(t, "runtimes", "list"))
	assert.Regexp(t, `Sync_Kubeconfig +done`, run(t, "runtimes", "get", "demo"))
	assert.Contains(t, run(t, "operations", "get", w.Runtime("demo").Operations[0].ID, "-o", "json"), `"name": "Update_Shoot"`)

	assert.Contains(t, run(t, "client", "deprovision", "demo", "--wait"), "demo: succeeded")
	assert.NotContains(t, run(t, "runtimes", "list"), "demo")
}

func TestMistakesAreNamed(t *testing.T) {
	beside(t)
	for command, want := range map[string]string{
		"client provision demo":                     "--plan is not set",
		"client provision demo --plan asw":          `did you mean "aws"?`,
		"client provision demo --plan aws -c {":     "ends too early",
		`client provision x --plan aws -c {"a":1}`:  "400 Bad Request: invalid parameter a: is not a known key",
		"client provision":                          "usage: trellis client provision ID",
		"client deprovision nobody":                 "there is no instance",
		"client status nobody --wait":               "404",
		"client provison":                           "unknown command",
		"runtimes get nobody":                       "no runtime has",
		"runtimes list -o xml":                      "table, json, yaml",
		"serve --step-limit Sync_Kubeconfig":        "such as Sync_Kubeconfig=10m",
		"serve --project dev --garden-kubeconfig x": "not set: TRELLIS_ENCRYPTION_KEYS",
	} {
		_, err := try(t, strings.Fields(command)...)
		assert.ErrorContains(t, err, want, command)
	}
	t.Setenv("TRELLIS_WORKERS", "many")
	_, err := try(t, "serve")
	assert.ErrorContains(t, err, "TRELLIS_WORKERS")
}

func TestOtherPeoplesTextCannotControlTheTerminal(t *testing.T) {
	w := beside(t)
	w.Provision("a\x1b[2J\tb\n\u202ec", "aws", "")
	assert.Contains(t, run(t, "runtimes", "list"), `a\x1b[2J\tb\n\u202ec`)
}

func TestTheBarFollowsGardenersPercentage(t *testing.T) {
	var output bytes.Buffer
	bar := newProgress(&output)
	for _, description := range []string{"accepted", "Wait (step 2 of 3): 50%, etcd", "Wait (step 2 of 3): 50%, etcd", "Sync"} {
		bar.show(description)
	}
	assert.Equal(t, "[--------------------] accepted\n[##########----------] Wait (step 2 of 3): 50%, etcd\n[##########----------] Sync\n", output.String())
}
