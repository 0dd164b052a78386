package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/test/harness"
)

func TestADirtyAccountIsFoundAndCleaned(t *testing.T) {
	t.Parallel()
	d := newFixture(t, func(w *harness.World) { w.UseCatalog(harness.PooledCatalog("dedicatedPool: ours")) })
	d.Garden.AddAccount("only", "hyperscalerType=ours")
	d.Provision("first", "aws", "")
	assert.Regexp(t, `^POOL .*\nours/dedicated +1 +0 +0 +0\n\nACCOUNT .*\n(.*\n)*only +ours/dedicated +claimed +org +1 +default\n`, d.run("accounts", "list"))
	assert.Regexp(t, `Cloud account: +only\n`, d.run("runtimes", "get", "first"))
	assert.Regexp(t, `first .* only `, d.run("runtimes", "list", "-o", "wide"))
	assert.Contains(t, d.refused("accounts", "clean", "only"), "still in use")
	assert.Empty(t, d.offers("accounts", "clean"))

	d.Deprovision("first")
	d.Accepted(d.PutFor("them", "second", "aws"))
	d.shows(`Pool: +ours/dedicated has 0 of 1 account available, 1 dirty, 1 runtime waiting`, "runtimes", "summary")
	assert.Contains(t, d.run("operations", "status"), "1 runtime waiting")
	assert.Contains(t, d.run("accounts", "list"), "trellis accounts clean")
	assert.Equal(t, []string{"only"}, d.offers("accounts", "clean"))

	assert.Contains(t, d.run("accounts", "clean", "only"), "only is marked as clean")
	d.Ends("second", "succeeded")
	assert.Contains(t, d.refused("accounts", "clean", "other"), "no pool has")
}
