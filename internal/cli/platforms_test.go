package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/test/harness"
)

func TestPlatformsAreListedSelectedAndEmptied(t *testing.T) {
	t.Parallel()
	d := newFixture(t, func(w *harness.World) { w.UsePlatforms("cf, plans: [aws, gcp], platformRegions: [eu]") })
	d.Provision("ours", "aws", "")
	d.As("cf").Provision("theirs", "aws", "")
	assert.Regexp(t, `\ncf +basic +1 +0 +eu +aws,gcp\ndefault +basic +1 +0 +- +aws,`, d.run("platforms", "list"))
	assert.Equal(t, "theirs\n", d.run("runtimes", "list", "--platform", "cf ", "-o", "name"))
	rollout := d.run("rollouts", "create", "--platform", "cf", "--apply-plan", "--dry-run")
	assert.Contains(t, rollout, "theirs")
	assert.NotContains(t, rollout, "ours")

	d.run("limits", "block", "--tenant", "org", "--platform", "cf")
	assert.Equal(t, "org/@cf\n", d.run("limits", "list", "-o", "name"))
	assert.NotContains(t, d.run("tenants", "get", "org", "--platform", "cf"), "allowed")
	assert.NotContains(t, d.run("tenants", "get", "org"), "blocked")

	assert.Contains(t, d.refused("runtimes", "move", "ours"), "--to is not set")
	assert.Contains(t, d.refused("runtimes", "move", "ours", "--to", "deffault"), `did you mean "default"?`)
	assert.Regexp(t, "Platform: +cf", d.run("runtimes", "move", "ours", "--to", "cf"))
	assert.Contains(t, d.run("platforms", "move", "cf", "--to", "default"), "Moved 2 instances from cf to default.")
	assert.Equal(t, "org/\n", d.run("limits", "list", "-o", "name"))
}

func TestParametersAreReadFromAFileThatPowerShellHasSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "parameters.json")
	utf16 := "\xff\xfe" + strings.Join(strings.Split("{\"name\":\"shop\"}\r\n", ""), "\x00") + "\x00"
	require.NoError(t, os.WriteFile(path, []byte(utf16), 0o600))
	w := beside(t)
	run(t, "client", "provision", "demo", "--plan", "aws", "-c", path)
	assert.Equal(t, "shop", w.Runtime("demo").Name)
}
