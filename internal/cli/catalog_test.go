package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/test/harness"
)

const conventions = "../../examples/conventions-catalog.yaml"

func withPatch(patch string) string {
	return harness.CatalogWith("name: aws\n", "name: aws\n        shoot: [{patch: "+patch+"}]\n")
}

// failure returns the error of a command that needs no broker.
func failure(t *testing.T, args ...string) string {
	p := start(t, args...)
	p.exits(1)
	return p.stderr.String()
}

func TestAPlanIsRenderedFromAFileWithoutABroker(t *testing.T) {
	t.Parallel()
	rendered := start(t, "catalog", "render", conventions, "--plan", "policy", "-c", `{"costCentre":"4711"}`, "-o", "json").exits(0)
	shoot := decoded[manifest](t, rendered)
	assert.Equal(t, "Shoot", shoot.Kind)
	assert.Equal(t, "4711", shoot.Metadata.Labels["cost-centre"])
	assert.Equal(t, []string{"1", "2", "3"}, shoot.Spec.Provider.Workers[0].Zones)

	assert.Contains(t, failure(t, "catalog", "render", "--catalog", conventions, "--plan", "policy"), "costCentre: is required")
	assert.Contains(t, failure(t, "catalog", "render", conventions, "--plan", "polcy"), `did you mean "policy"?`)
	assert.Contains(t, start(t, "catalog", "parameters", conventions).exits(0),
		"| `additionalWorkerNodePools[].sandbox` | boolean | `false` |")
}

func TestACatalogCheckRendersEachPlan(t *testing.T) {
	t.Parallel()
	assert.NotContains(t, start(t, "catalog", "check", conventions).exits(0), "Warning")
	failing := harness.CatalogFile(t, withPatch(`{metadata: {labels: {a: "${parameters.highAvailability}"}}}`))
	assert.Contains(t, failure(t, "catalog", "check", failing), "with the defaults of plan aws")
}

func TestAnOperatorReadsWhoIsBehindAndAppliesThePlan(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.Provision("shop", "aws", "")
	d.Stop()
	d.UseCatalog(withPatch(`{metadata: {labels: {owner: "${instance.id}"}}}`)).Start()
	const change = `metadata.labels.owner: not set → "shop"`

	assert.Contains(t, d.run("catalog", "render", "--plan", "aws"), "owner: preview")
	assert.Contains(t, d.run("runtimes", "get", "shop"), change)
	assert.Contains(t, d.start("drift").exits(3), change)
	d.shows("shop", "runtimes", "list", "--behind-plan")
	assert.Contains(t, d.run("rollouts", "create", "--all", "--apply-plan", "--dry-run"),
		"1 runtime of plan aws (shop): shoot\n  "+change+"\n  No node is replaced.")

	d.run("rollouts", "create", "--all", "--apply-plan", "--wait")
	assert.Contains(t, d.run("drift"), "There is no drift.")
}
