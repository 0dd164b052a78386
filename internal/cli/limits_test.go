package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestQuotasAndBlocksAreSetShownAndRemoved(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.Provision("demo", "aws", "")
	assert.Regexp(t, `aws +1 +unlimited +- +allowed\n(.*\n)*trial +0 +1 +plan +allowed`, d.run("tenants", "get", "org"))

	assert.Contains(t, d.run("limits", "quota", "--tenant", "org", "--plan", "aws", "1"), `quota of tenant "org" in plan aws is now 1`)
	d.run("limits", "block", "--plan", "gcp", "--reason", "sold out")
	d.run("limits", "block", "--tenant", "debtor")
	assert.Regexp(t, `aws +1 +1 +operator +quota used up\n(.*\n)*gcp .* blocked`, d.run("tenants", "get", "org"))
	assert.NotContains(t, d.run("tenants", "get", "debtor"), "allowed")
	assert.Contains(t, d.Put("next", "gcp", "").Description, "sold out")
	assert.Regexp(t, `\n- +gcp +blocked .* sold out`, d.run("limits", "list"))

	for command, want := range map[string]string{
		"quota --tenant org 1":               "both --tenant and --plan",
		"quota --tenant org --plan aws many": "whole number",
		"quota --tenant org --plan asw 1":    `did you mean "aws"?`,
		"block":                              "either --tenant or --plan",
		"block --tenant org --plan aws":      "set its quota to 0",
		"remove":                             "name a block",
		"remove --tenant= --plan gcp":        "it is empty",
		"remove --tenant org":                "no operator has set",
	} {
		assert.Contains(t, d.refused(strings.Fields("limits "+command)...), want, command)
	}
	assert.ElementsMatch(t, []string{"org/aws", "/gcp", "debtor/"}, strings.Fields(d.run("limits", "list", "-o", "name")))

	d.run("limits", "remove", "--tenant", "org", "--plan", "aws")
	d.run("limits", "remove", "--tenant", "debtor")
	assert.JSONEq(t, `{"limits": []}`, d.run("limits", "remove", "--plan", "gcp", "-o", "json"))
}
