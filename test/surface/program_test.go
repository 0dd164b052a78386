package surface

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	repoRoot = "../.."
	module   = "github.com/trellis-broker/trellis"
	timeout  = time.Minute
)

var buildDir string

func TestMain(m *testing.M) {
	var err error
	buildDir, err = os.MkdirTemp("", "trellis-surface-")
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// buildProgram builds from source, because bin/trellis may be stale or absent.
var buildProgram = sync.OnceValues(func() (string, error) {
	program := filepath.Join(buildDir, "trellis")
	output, err := exec.Command("go", "build", "-o", program, module+"/cmd/trellis").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	// The cache of `go test` sees only the files that this process reads, not those that the compiler did.
	_, err = findFiles(".go", "cmd", "internal", "broker", "storage", "migrations", "charts")
	return program, err
})

// findFiles returns the files with this suffix under some directories of the repository, without Go tests.
func findFiles(suffix string, dirs ...string) ([]string, error) {
	var paths []string
	for _, dir := range dirs {
		err := filepath.WalkDir(filepath.Join(repoRoot, dir), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, suffix) && !strings.HasSuffix(path, "_test.go") {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// trellis returns a command that runs in an empty directory, with only the given variables.
func trellis(ctx context.Context, t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	program, err := buildProgram()
	require.NoError(t, err)
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = t.TempDir()
	command.Env = append([]string{"TMPDIR=" + command.Dir}, env...)
	return command
}

// serveError returns what `trellis serve` prints when it cannot start. It never can, since it gets no garden.
func serveError(t *testing.T, env []string, flags ...string) string {
	t.Helper()
	output, err := trellis(t.Context(), t, env, append([]string{"serve"}, flags...)...).CombinedOutput()
	require.Error(t, err)
	return string(output)
}
