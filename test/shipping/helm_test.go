//go:build e2e

package shipping

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/internal/testenv"
)

const (
	brokerChart = "charts/trellis"
	gardenChart = "charts/trellis-garden"
	// required is the least that brokerChart needs, and everything turns on all else.
	required   = "--values=test/shipping/testdata/required.yaml"
	everything = "--values=test/shipping/testdata/everything.yaml"
)

func repo(t *testing.T) string {
	t.Helper()
	root, err := testenv.RepoRoot()
	require.NoError(t, err)
	return root
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(t, err, "%s\n%s%s", command, stdout, &stderr)
	return string(stdout)
}

// helm returns a command that runs in the repository's root, and knows no cluster.
func helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	onPath, _ := exec.LookPath("helm")
	program := cmp.Or(os.Getenv("TRELLIS_TEST_HELM"), onPath)
	if program == "" {
		testenv.Skip(t, "Helm: run `make test`, or set TRELLIS_TEST_HELM")
	}
	command := exec.Command(program, args...)
	command.Dir, command.Env = repo(t), append(os.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "none"))
	return command
}

func render(t *testing.T, chart string, flags ...string) string {
	t.Helper()
	return run(t, helm(t, append([]string{"template", "trellis", chart}, flags...)...))
}

// objects decodes every manifest of a kind.
func objects[T any](t *testing.T, manifests, kind string) (found []T) {
	t.Helper()
	for manifest := range strings.SplitSeq(manifests, "\n---\n") {
		var meta metav1.TypeMeta
		require.NoError(t, yaml.Unmarshal([]byte(manifest), &meta))
		if meta.Kind == kind {
			var object T
			require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
			found = append(found, object)
		}
	}
	return found
}

func only[T any](t *testing.T, manifests, kind string) T {
	t.Helper()
	found := objects[T](t, manifests, kind)
	require.Len(t, found, 1, kind)
	return found[0]
}
