package signin

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// person has a home directory with kubectl and its plugin kubelogin.
type person struct {
	name, home string
	issuer     issuer
	t          *testing.T
}

func newPerson(t *testing.T, name string, garden *testenv.Garden, at issuer) person {
	p := person{name: name, home: t.TempDir(), issuer: at, t: t}
	kubelogin, err := exec.Command("go", "tool", "-n", "kubelogin").Output()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(strings.TrimSpace(string(kubelogin)), filepath.Join(p.home, "kubectl-oidc_login")))
	for program, script := range map[string]string{
		"kubectl": fmt.Sprintf(`exec %q kubectl "$@"`, garden.Binary),
		// kubelogin opens a browser with this, and the test plays the browser.
		"xdg-open": `echo "$1" > "$HOME/opening" && mv "$HOME/opening" "$HOME/opened"`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(p.home, program), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	return p
}

// kubectl runs kubectl with a kubeconfig, signs in if a browser is opened, and returns all that was printed.
func (p person) kubectl(kubeconfig string, args ...string) string {
	p.t.Helper()
	command := exec.Command(filepath.Join(p.home, "kubectl"), args...)
	command.Env = []string{"HOME=" + p.home, "PATH=" + p.home + ":/usr/bin:/bin", "KUBECONFIG=" + kubeconfig}
	process := testenv.StartProcess(p.t, command)
	harness.Until(p.t, "kubectl has ended", func() bool {
		opened := filepath.Join(p.home, "opened")
		if address, err := os.ReadFile(opened); err == nil {
			require.NoError(p.t, os.Remove(opened))
			p.issuer.signIn(strings.TrimSpace(string(address)), p.name)
		}
		select {
		case <-process.Done():
			return true
		default:
			return false
		}
	})
	return process.Output()
}
