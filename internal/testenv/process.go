package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	stopTimeout = time.Minute
	// shownLines bounds what a failure prints of a child's output.
	shownLines = 200
)

// Process is a child process whose output is captured. It does not outlive its parent, however
// the parent ends.
type Process struct {
	name       string
	cmd        *exec.Cmd
	stopSignal syscall.Signal
	output     *output
	done       chan struct{}
	err        error // set before done is closed
}

// StartProcess starts cmd and stops it when the test ends, showing its output if the test failed.
func StartProcess(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p, err := Launch(cmd)
	require.NoError(t, err)
	t.Cleanup(func() { p.cleanUp(t) })
	return p
}

// Launch is StartProcess for code that has no test, such as TestMain. The caller must Stop it.
func Launch(cmd *exec.Cmd) (*Process, error) { return launch(cmd, syscall.SIGTERM) }

func launch(cmd *exec.Cmd, stopSignal syscall.Signal) (*Process, error) {
	p := &Process{
		name:       filepath.Base(cmd.Path),
		cmd:        cmd,
		stopSignal: stopSignal,
		output:     newOutput(),
		done:       make(chan struct{}),
	}
	stdout := &stream{output: p.output, stdout: true}
	stderr := &stream{output: p.output}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = 2 * time.Second // a grandchild may keep the pipes open
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true // only the parent gets Ctrl-C, and controls the order of shutdown
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	dismiss, err := guard(cmd.Process.Pid, stopSignal)
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	go func() {
		p.err = cmd.Wait()
		dismiss()
		stdout.flush()
		stderr.flush()
		close(p.done)
	}()
	return p, nil
}

// guard sends pid a signal if this process dies first. It uses a shell that waits on a pipe, because macOS has
// no parent-death signal.
func guard(pid int, signal syscall.Signal) (dismiss func(), err error) {
	shell := exec.Command("sh", "-c", `read -r _ || kill "-$1" "$2"`, "guard", strconv.Itoa(int(signal)), strconv.Itoa(pid))
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, fmt.Errorf("start the guard of process %d: %w", pid, err)
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = shell.Wait()
	}, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output returns the lines written so far, to stdout and stderr alike.
func (p *Process) Output() string { return p.output.tail(0) }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end. The error is an *exec.ExitError unless it exited with 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// WaitForLine returns the first line on stdout or stderr that contains text, whenever it was
// written. It gives up when the process or ctx ends.
func (p *Process) WaitForLine(ctx context.Context, text string) (string, error) {
	return p.waitFor(ctx, text, false)
}

// WaitForStdoutLine is WaitForLine for stdout alone.
func (p *Process) WaitForStdoutLine(ctx context.Context, text string) (string, error) {
	return p.waitFor(ctx, text, true)
}

func (p *Process) waitFor(ctx context.Context, text string, stdoutOnly bool) (string, error) {
	for seen := 0; ; {
		ended := p.ended() // asked first, so that the last lines are searched too
		lines, more := p.output.since(seen)
		for _, l := range lines {
			if l.matches(text, stdoutOnly) {
				return l.text, nil
			}
		}
		seen += len(lines)
		if ended {
			return "", fmt.Errorf("%s ended (%s) without printing %q:\n%s",
				p.name, p.cmd.ProcessState, text, p.output.tail(shownLines))
		}
		select {
		case <-more:
		case <-p.done:
		case <-ctx.Done():
			return "", fmt.Errorf("%s has not printed %q: %w:\n%s", p.name, text, ctx.Err(), p.output.tail(shownLines))
		}
	}
}

// Signal sends a signal to the process, and not to its children.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill is kill -9, and returns once the process is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it fails only for a process that has ended
	<-p.done
}

// Stop sends SIGTERM and waits. It reports a process that then exits with an error, or that has to
// be killed after a minute. Stopping a process that has ended does nothing.
func (p *Process) Stop() error {
	if p.ended() {
		return nil
	}
	_ = p.Signal(p.stopSignal)
	_ = p.Signal(syscall.SIGCONT) // a test may have frozen it
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		p.Kill()
		return fmt.Errorf("%s did not stop within %s and was killed", p.name, stopTimeout)
	}
	status, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if p.err == nil || (status.Signaled() && status.Signal() == p.stopSignal) {
		return nil
	}
	return fmt.Errorf("stop %s: %w", p.name, p.err)
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *Process) cleanUp(t testing.TB) {
	if err := p.Stop(); err != nil {
		t.Error(err)
	}
	if t.Failed() {
		t.Logf("the last output of %s:\n%s", p.name, p.output.tail(shownLines))
	}
}
