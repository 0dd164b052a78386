package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
)

func TestAFailureIsFoundAndRetried(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	op, shoot := d.held("demo")
	watching := d.start("operations", "get", op, "--watch")
	watching.prints(`Sync_Kubeconfig +to come`)
	d.fail(shoot, "quota exceeded")
	assert.Regexp(t, `Wait_For_Shoot +failed`, watching.exits(exitBadAnswer))

	assert.Regexp(t, `^Instance: +demo\nState: +failed\nTrouble: +.*quota exceeded.*\n(.*\n)?To retry: +trellis operations retry `+op, d.run("runtimes", "get", "demo"))
	assert.Regexp(t, `demo .*quota exceeded`, d.run("runtimes", "list", "--troubled", "-o", "wide"))
	assert.Regexp(t, `NEEDS ATTENTION.*\ndemo .*quota exceeded`, d.run("runtimes", "summary"))
	d.start("runtimes", "summary", "--check").exits(exitBadAnswer)
	assert.Equal(t, op+"\n", d.run("operations", "list", "--state", "failed", "--kind", "provision", "--runtime", "demo", "-o", "name"))
	assert.Contains(t, d.run("operations", "get", op), "quota exceeded", "to show a failure is no failure")

	retry := d.start("operations", "retry", op, "--wait")
	retry.prints("Wait_For_Shoot")
	d.Garden.ReleaseProject()
	assert.Regexp(t, `State: +succeeded`, retry.exits(0))
	d.run("operations", "get", op, "--watch")
	assert.Regexp(t, `retry +demo +operator`, d.run("events", "--runtime", "demo", "--limit", "1"))
}

func TestAWaitFailsUnlessItSeesSuccess(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	op, _ := d.held("demo")
	assert.Equal(t, op+"\n", d.run("operations", "list", "--state", "in-progress", "-o", "name"))
	consequence := d.Runtime("demo").Operations[0].IfCancelled
	require.NotEmpty(t, consequence)
	assert.Contains(t, d.run("operations", "cancel", op, "--reason", "wrong region"), consequence)
	assert.Contains(t, d.Poll("demo", op).Description, "wrong region")

	retry := d.start("operations", "retry", op, "--wait")
	retry.prints("Wait_For_Shoot")
	d.run("operations", "cancel", op)
	assert.Regexp(t, `State: +cancelled`, retry.exits(exitError))

	assert.Contains(t, d.refused("operations", "retry", op, "--wait", "--timeout", "50ms"), "does not stop operation "+op+": --timeout of 50ms has passed")
	watching := d.start("operations", "get", op, "-w")
	watching.prints("in progress")
	watching.interrupt()
	watching.exits(exitInterrupted)
	assert.Empty(t, watching.stderr.String())

	d.run("operations", "cancel", op)
	retry = d.start("operations", "retry", op, "--wait")
	retry.prints("Wait_For_Shoot")
	retry.interrupt()
	retry.exits(exitError)

	d.run("operations", "cancel", op)
	retry = d.start("operations", "retry", op, "--wait")
	retry.prints("Wait_For_Shoot")
	d.Stop()
	retry.exits(exitError)
	assert.Contains(t, retry.stderr.String(), "does not stop operation "+op+": the admin port does not answer")
}

func TestWorkIsPausedAndResumed(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	assert.Contains(t, d.run("operations", "status", "--check"), "running")
	d.run("operations", "pause", "--reason", "garden upgrade")
	assert.Regexp(t, `paused since .* by .*: garden upgrade`, d.run("operations", "status"))
	assert.True(t, decoded[adminapi.PauseStatus](t, d.start("operations", "status", "--check", "-o", "json").exits(exitBadAnswer)).Paused)
	assert.Contains(t, d.run("runtimes", "summary"), "garden upgrade")
	assert.Contains(t, d.run("operations", "resume"), "running")
	d.run("runtimes", "summary", "--check")
	assert.Regexp(t, `^TIME .*\n.* resume .*\n$`, d.run("events", "--limit", "1"))
	assert.Len(t, decoded[adminapi.EventList](t, d.run("events", "--limit", "0", "-o", "json")).Events, 2)
}
