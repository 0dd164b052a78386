package testenv_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
)

func shell(script string, args ...string) *exec.Cmd {
	return exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
}

const idle = `; echo idle; while :; do sleep 0.05; done`

func TestProcessOutput(t *testing.T) {
	p := testenv.StartProcess(t, shell(`echo already >&2; printf 'ready now'; exit 3`))
	line, err := p.WaitForStdoutLine(t.Context(), "ready")
	require.NoError(t, err)
	assert.Equal(t, "ready now", line)

	_, err = p.WaitForLine(t.Context(), "never")
	assert.ErrorContains(t, err, "exit status 3")
	assert.ErrorContains(t, err, "already")
}

func TestProcessEnds(t *testing.T) {
	start := func(trap string) *testenv.Process {
		p := testenv.StartProcess(t, shell(fmt.Sprintf("trap %q TERM", trap)+idle))
		_, err := p.WaitForLine(t.Context(), "idle")
		require.NoError(t, err)
		return p
	}
	polite := start("echo bye; exit 0")
	require.NoError(t, polite.Stop())
	assert.Contains(t, polite.Output(), "bye")

	assert.ErrorContains(t, start("exit 4").Stop(), "exit status 4")

	deaf := start("")
	deaf.Kill()
	assert.ErrorContains(t, deaf.Wait(), "killed")
}

func TestProcessDiesWithItsParent(t *testing.T) {
	const markerVariable = "TRELLIS_TEST_ORPHAN_MARKER"
	if marker := os.Getenv(markerVariable); marker != "" {
		child := testenv.StartProcess(t, shell(`trap 'touch "$1"; exit' TERM`+idle, marker))
		line, err := child.WaitForLine(t.Context(), "idle")
		require.NoError(t, err)
		fmt.Println(line)
		<-child.Done()
		return
	}
	marker := filepath.Join(t.TempDir(), "stopped")
	t.Setenv(markerVariable, marker)
	parent := testenv.StartProcess(t, exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$"))
	_, err := parent.WaitForLine(t.Context(), "idle")
	require.NoError(t, err)
	parent.Kill()
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.FileExists(t, marker) }, waitLimit, pollInterval)
}
