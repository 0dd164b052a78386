package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheShellIsOfferedWhatFits(t *testing.T) {
	d := newFixture(t)
	d.Provision("demo", "aws", "")
	odd := d.Provision("$(date)\x1b[2J\n:0", "aws", "")
	op, _ := d.held("slow")
	t.Setenv("TRELLIS_ADMIN_URL", d.AdminURL)
	offered := func(line string) (words []string) {
		for completion := range strings.Lines(start(t, strings.Split("__completeNoDesc "+line, " ")...).exits(0)) {
			words = append(words, strings.TrimSpace(completion))
		}
		assert.Equal(t, ":4", words[len(words)-1], "no file is offered for %q", line)
		return words[:len(words)-1]
	}
	for line, want := range map[string][]string{
		"runtimes get ":            {"demo", odd.RuntimeID, "slow"},
		"runtimes repair de":       {"demo"},
		"runtimes get demo ":       nil,
		"runtimes list --plan ":    {"aws"},
		"runtimes list --tenant ":  {"org"},
		"runtimes list -o ":        {"table", "json", "yaml", "wide", "name"},
		"operations list --kind ":  {"provision", "update", "migrate", "deprovision"},
		"operations list --state ": {"in-progress", "succeeded", "failed", "superseded", "cancelled"},
		"tenants get ":             {"org"},
		"limits block --plan az":   {"azure"},
		"operations cancel ":       {op},
		"operations retry ":        nil,
	} {
		assert.ElementsMatch(t, want, offered(line), line)
	}
	d.Stop()
	assert.Empty(t, offered("runtimes get "))
}
