package servicemanager

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/interop/platforms/rig"
)

const programs = rig.Programs("servicemanager")

const settings = `
server: {host: 127.0.0.1, port: %d, request_timeout: 2m}
log: {level: error, format: text}
storage: {uri: %q, migrations_url: %q, encryption_key: thirty-two-characters-for-a-test}
api: {token_issuer_url: %q, client_id: %q}
operations: {polling_interval: 250ms, rescheduling_interval: 250ms}
multitenancy: {label_key: tenant}
`

// startServiceManager starts Service Manager, and returns an smctl that has signed in to it.
func startServiceManager(t *testing.T, servers *rig.Rig) rig.CLI {
	t.Helper()
	source := programs.Source(t, "github.com/Peripli/service-manager")
	migrations := "file://" + filepath.Join(source, "storage", "postgres", "migrations")
	port := rig.FreePort(t)

	command := exec.Command(programs.Path(t, "service-manager"))
	command.Dir, command.Env = t.TempDir(), []string{} // any variable might be read as a setting
	rig.WriteFile(t, command.Dir, "application.yml",
		fmt.Sprintf(settings, port, servers.NewDatabase(t), migrations, startIssuer(t), clientID))
	rig.WaitUntilListening(t, testenv.StartProcess(t, command), rig.Loopback(port))

	smctl := rig.NewCLI(t, programs.Path(t, "smctl"), "HOME="+t.TempDir())
	smctl.Run("login", "--url", "http://"+rig.Loopback(port),
		"--auth-flow", "client-credentials", "--client-id", clientID, "--client-secret", "unchecked")
	return smctl
}
