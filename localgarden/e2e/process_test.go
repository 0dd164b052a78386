//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	waitTimeout = 2 * time.Minute
	tick        = 50 * time.Millisecond
)

var program = os.Getenv("TRELLIS_TEST_LOCALGARDEN")

func TestMain(m *testing.M) {
	if program == "" {
		dir, err := os.MkdirTemp("", "localgarden")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		program = filepath.Join(dir, "localgarden")
		if output, err := exec.Command("go", "build", "-o", program, "..").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("build the local garden: %v\n%s", err, output))
		}
	}
	m.Run()
}

// run runs the program to its end, and returns all that it printed.
func run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	return string(output), err
}

// process is a run of `localgarden up`.
type process struct {
	cmd    *exec.Cmd
	stderr strings.Builder
}

// up starts a garden and returns once it has said that it is ready.
func up(t *testing.T, dir string, flags ...string) *process {
	t.Helper()
	p := &process{cmd: exec.Command(program, append([]string{"up", "--dir", dir}, flags...)...)}
	p.cmd.Stderr = &p.stderr
	stdout, err := p.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.cmd.Start())
	t.Cleanup(func() { _ = p.end(syscall.SIGTERM) })

	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("the garden did not start (%v): %s", p.cmd.Wait(), p.stderr.String())
	}
	require.Contains(t, line, "ready")
	return p
}

func (p *process) end(signal syscall.Signal) error {
	if err := p.cmd.Process.Signal(signal); err != nil {
		return err
	}
	return p.cmd.Wait()
}

// processesUsing returns the processes whose command line has dir and a slash in it.
func processesUsing(t require.TestingT, dir string) []int {
	output, err := exec.Command("ps", "-A", "-ww", "-o", "pid=", "-o", "args=").Output()
	require.NoError(t, err)
	var pids []int
	for line := range strings.Lines(string(output)) {
		if strings.Contains(line, dir+string(filepath.Separator)) {
			pid, err := strconv.Atoi(strings.Fields(line)[0])
			require.NoError(t, err)
			pids = append(pids, pid)
		}
	}
	return pids
}

// crash kills the one process that uses dir.
func crash(t *testing.T, dir string) (pid int) {
	t.Helper()
	pids := processesUsing(t, dir)
	require.Len(t, pids, 1)
	require.NoError(t, syscall.Kill(pids[0], syscall.SIGKILL))
	return pids[0]
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, waitTimeout, tick)
}
