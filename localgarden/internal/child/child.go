// Package child runs the embedded servers as child processes that cannot outlive their parent.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Program is a hidden subcommand of this executable.
type Program string

const (
	Etcd              Program = "etcd"
	KubeAPIServer     Program = "kube-apiserver"
	GardenerAPIServer Program = "gardener-apiserver"
)

const (
	// lifelineVariable tells a child that its standard input is a pipe which the parent holds open.
	lifelineVariable = "LOCALGARDEN_LIFELINE"
	// stopGrace is short because an API server would wait a minute for its watchers. Killing is safe: API
	// servers keep no state, and etcd has synced every write that it has acknowledged.
	stopGrace = time.Second
	// startTimeout is much longer than the usual few seconds, to allow for machines that are busy compiling.
	startTimeout  = 3 * time.Minute
	probeInterval = 100 * time.Millisecond
	probeTimeout  = 10 * time.Second
)

// Process is a child that has been started.
type Process struct {
	program Program
	log     string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// Start runs a program with its output in the file at logPath.
func Start(program Program, args []string, logPath string) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program's file: %w", err)
	}
	log, err := CreateLog(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(self, append([]string{string(program)}, args...)...)
	cmd.Stdout, cmd.Stderr = log, log
	// Drop ETCD_* variables: etcd would read them, and they were meant for another etcd.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "ETCD_") })
	cmd.Env = append(cmd.Env, lifelineVariable+"=1")
	// In its own process group the child does not get the terminal's Ctrl-C, so the parent controls the order
	// of shutdown.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// cmd keeps the pipe open until the child has exited.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}

	p := &Process{program: program, log: logPath, cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Err reports the outcome
		close(p.exited)
	}()
	return p, nil
}

// ExitWithParent makes a child exit when its parent does, however that happens: the kernel closes
// the parent's end of the pipe even after kill -9. It does nothing in a server started by hand.
func ExitWithParent() {
	if os.Getenv(lifelineVariable) == "" {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
}

// Exited is closed once the process is gone.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err returns how the process ended, followed by the last lines of its log. Call it only after Exited is
// closed.
func (p *Process) Err() error {
	return p.failure(fmt.Sprintf("stopped (%s)", p.cmd.ProcessState))
}

func (p *Process) failure(what string) error {
	return fmt.Errorf("%s %s; see %s\n%s", p.program, what, p.log, tail(p.log))
}

// Await repeats probe until it passes. It gives up when the process exits or takes too long.
func (p *Process) Await(ctx context.Context, probe func(context.Context) error) error {
	running, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-running.Done():
		}
	}()

	for {
		attempt, cancelAttempt := context.WithTimeout(running, probeTimeout)
		err := probe(attempt)
		cancelAttempt()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(probeInterval):
		case <-running.Done():
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case errors.Is(running.Err(), context.DeadlineExceeded):
				return p.failure(fmt.Sprintf("did not come up within %s (%v)", startTimeout, err))
			default:
				return p.Err()
			}
		}
	}
}

// Stop ends the process and waits until it is gone.
func (p *Process) Stop() {
	// Signalling fails only when the process has exited.
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(stopGrace):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}
