package rig

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// CLI is a platform's command line. It logs what its user sees, so a run with -v reads as a transcript.
type CLI struct {
	t       *testing.T
	program string
	env     []string
}

// NewCLI returns a command line that has the given environment, and none of the developer's.
func NewCLI(t *testing.T, program string, env ...string) CLI {
	return CLI{t: t, program: program, env: env}
}

// In returns the same command line, with its session, for use in another test.
func (c CLI) In(t *testing.T) CLI {
	c.t = t
	return c
}

// Run returns what a command prints, and requires that it succeeds.
func (c CLI) Run(args ...string) string {
	c.t.Helper()
	output, err := c.execute(args)
	c.log(args, output)
	require.NoError(c.t, err)
	return output
}

// Fails returns what a command prints, and requires that it exits with an error.
func (c CLI) Fails(args ...string) string {
	c.t.Helper()
	output, err := c.execute(args)
	c.log(args, output)
	var exit *exec.ExitError
	require.ErrorAs(c.t, err, &exit)
	require.True(c.t, exit.Exited(), "it did not return")
	return output
}

// Credentials is Run for a command whose output is kept out of the log.
func (c CLI) Credentials(args ...string) string {
	c.t.Helper()
	output, err := c.execute(args)
	require.NoError(c.t, err, output)
	c.log(args, "(credentials)")
	return output
}

// Shows repeats a command until what it prints matches a regular expression, and returns that output.
func (c CLI) Shows(pattern string, args ...string) (output string) {
	c.t.Helper()
	wanted := regexp.MustCompile(pattern)
	shown := eventually(func() bool {
		output, _ = c.execute(args) // the text of a failure may be what is waited for
		return wanted.MatchString(output)
	})
	c.log(args, output)
	require.True(c.t, shown, "gave up waiting for %s", pattern)
	return output
}

func (c CLI) execute(args []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, c.program, args...)
	command.Env = c.env
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c CLI) log(args []string, output string) {
	c.t.Helper()
	c.t.Logf("$ %s %s\n%s", filepath.Base(c.program), strings.Join(args, " "), strings.TrimSpace(output))
}
