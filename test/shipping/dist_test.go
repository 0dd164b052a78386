//go:build e2e

package shipping

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestDist(t *testing.T) {
	dist, elsewhere := t.TempDir(), t.TempDir()
	script := exec.Command(filepath.Join(repo(t), "scripts", "dist.sh"))
	script.Env = append(os.Environ(), "VERSION=v1.2.3", "PLATFORMS=", "DIST="+dist, "TRELLIS_TEST_HELM="+helm(t).Path)
	run(t, script)

	name := "trellis_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	var sums []string
	for _, file := range []string{name + ".tar.gz", "trellis-1.2.3.tgz", "trellis-garden-1.2.3.tgz"} {
		sums = append(sums, fmt.Sprintf("%x  %s", sha256.Sum256([]byte(read(t, dist, file))), file))
	}
	require.ElementsMatch(t, sums, strings.Split(strings.TrimSpace(read(t, dist, "checksums.txt")), "\n"))

	deployment := only[appsv1.Deployment](t, render(t, filepath.Join(dist, "trellis-1.2.3.tgz"), required), "Deployment")
	assert.Equal(t, "trellis:v1.2.3", deployment.Spec.Template.Spec.Containers[0].Image)
	assert.NotEmpty(t, only[rbacv1.Role](t, render(t, filepath.Join(dist, "trellis-garden-1.2.3.tgz")), "Role").Rules)

	run(t, exec.Command("tar", "-C", elsewhere, "-xzf", filepath.Join(dist, name+".tar.gz")))
	unpacked := filepath.Join(elsewhere, name)
	for _, file := range []string{"LICENSE", "README.md", "docs/operating/installing.md"} {
		assert.FileExists(t, filepath.Join(unpacked, file))
	}
	trellis := filepath.Join(unpacked, "trellis")
	assert.Equal(t, "trellis v1.2.3\n", run(t, exec.Command(trellis, "version")))

	t.Chdir(unpacked) // so that neither program can lean on the repository
	t.Setenv(testenv.EnvLocalGarden, filepath.Join(unpacked, "localgarden"))
	local := testenv.LocalGarden(t)
	serve := exec.Command(trellis, "serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0", "--project", landscape.Project,
		"--garden-kubeconfig", local.BrokerKubeconfig, "--management-kubeconfig", local.BrokerKubeconfig)
	serve.Env = secretVariables()
	sellACluster(t, harness.ServeCommand(t, serve), harness.Inspect(t, local.Admin))
}
