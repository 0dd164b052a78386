package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
)

// Programs names a module in interop/platforms/programs, and the directory in .local/tools that it is built into.
type Programs string

// Path returns where one of the programs is.
func (p Programs) Path(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(repoRoot(t), ".local", "tools", string(p), name)
	require.FileExists(t, path, "`make interop` builds it")
	return path
}

// Source returns the directory in Go's module cache of the module that a program's package is in.
func (p Programs) Source(t *testing.T, program string) string {
	t.Helper()
	list := exec.Command("go", "list", "-find", "-f", "{{.Module.Dir}}", program)
	list.Dir, list.Stderr = filepath.Join(repoRoot(t), "interop", "platforms", "programs", string(p)), os.Stderr
	output, err := list.Output()
	require.NoError(t, err)
	dir := strings.TrimSpace(string(output))
	require.DirExists(t, dir, "`make interop` downloads %s", program)
	return dir
}

// WriteFile writes a program's file, makes its directory if need be, and returns its path.
func WriteFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func repoRoot(t *testing.T) string {
	t.Helper()
	root, err := testenv.RepoRoot()
	require.NoError(t, err)
	return root
}
