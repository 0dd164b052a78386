package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/test/harness"
)

func TestStoppedDeletionIsToldAndATrialSpared(t *testing.T) {
	t.Parallel()
	d := newFixture(t, func(w *harness.World) { w.UseCatalog(harness.TrialCatalog("1s", "1s")).Config.MaxDeletions = 1 })
	watching := d.start("trials", "list", "-w")
	for _, id := range []string{"a", "b", "c"} {
		d.Accepted(d.PutFor("tenant-"+id, id, "trial"))
	}
	d.Provision("paid", "aws", "")
	watching.prints("automatic deletion stopped")
	d.shows(`^(\w +tenant-\w +ready +expired .* deletion was due .*\n){2}$`, "trials", "list", "--no-headers")

	listing := d.start("trials", "list", "-o", "name")
	left := strings.Fields(listing.exits(0))
	require.Len(t, left, 2, "the notice is not among the names")
	assert.Contains(t, listing.stderr.String(), "trellis trials resume-deletion")
	assert.ElementsMatch(t, left, d.offers("trials", "extend"))
	assert.ElementsMatch(t, left, strings.Fields(d.run("runtimes", "list", "--trial", "-o", "name")))
	assert.Contains(t, d.run("operations", "status", "--check"), "automatic deletion stopped", "its --check is about the pause")
	assert.Contains(t, d.start("runtimes", "summary", "--check").exits(exitBadAnswer), "automatic deletion stopped")

	spared := left[0]
	assert.Regexp(t, `Hold: +expired.*\nTrial ends: .* ago\nDeletion: .*\nTo extend: +trellis trials extend `+spared, d.run("runtimes", "get", spared))
	assert.Contains(t, d.refused("trials", "extend", spared), "--by is not set")
	assert.Contains(t, d.refused("trials", "extend", spared, "--by", "7"), "such as 14d")
	assert.Contains(t, d.refused("trials", "extend", "paid", "--by", "7d"), "no trial")
	assert.Regexp(t, `Trial ends: .*, in (6d23h|7d)`, d.run("trials", "extend", spared, "--by", "7d"))
	assert.Contains(t, d.run("trials", "resume-deletion"), "automatic deletion is on")
	watching.prints(left[1] + ` +tenant-\w +deleted`)
	assert.Regexp(t, `^`+spared+` .* expiry in \w+\n$`, d.run("trials", "list", "--no-headers"))
	watching.interrupt()
	watching.exits(0)
	assert.Equal(t, 1, strings.Count(watching.stderr.String(), "automatic deletion stopped"))
}
