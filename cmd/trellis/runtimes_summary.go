package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/admin"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/operator"
	"github.com/trellis-broker/trellis/internal/pool"
)

func summaryCommand() *cobra.Command {
	var watching, check bool
	command := adminCommand("summary", "Count the runtimes, and show what needs attention", 0, func(command *cobra.Command, client admin.Client, format string, _ []string) error {
		fleet, err := view[operator.Fleet]{fetch: client.Fleet, draw: drawFleet}.show(command, format, watching)
		if err == nil && check && needsAttention(fleet) {
			return badAnswer("the fleet needs attention")
		}
		return err
	})
	watchFlag(command, &watching, "show it again whenever it changes")
	checkFlag(command, &check, "a runtime needs attention or waits for an account, the garden is away, work is paused, a rollout has halted or automatic deletion has stopped")
	command.MarkFlagsMutuallyExclusive("watch", "check")
	return command
}

func needsAttention(fleet operator.Fleet) bool {
	return fleet.Troubled > 0 || len(fleet.Attention) > 0 || fleet.GardenOutage != "" || fleet.Work.Paused ||
		fleet.Work.DeletionStoppedAt != nil || fleet.Rollouts[model.RolloutHalted] > 0 ||
		slices.ContainsFunc(fleet.Pools, func(p pool.Summary) bool { return p.Waiting > 0 })
}

func drawFleet(t table, fleet operator.Fleet) {
	t.field("Runtimes", strconv.Itoa(fleet.Runtimes))
	t.field("Troubled", strconv.Itoa(fleet.Troubled)+when(fleet.Troubled > 0, "; see `trellis runtimes list --troubled -o wide`"))
	t.field("Work", describeWork(fleet.Work))
	t.field("Trials", stoppedDeletion(fleet.Work))
	drawRolloutsAndPools(t, fleet)
	t.field("Garden", joined("; ", fleet.GardenOutage, when(fleet.Simulated, "simulated, and makes no clusters")))
	t.field("States", tallied(fleet.States))
	t.field("Plans", tallied(fleet.Plans))
	t.field("Regions", tallied(fleet.Regions))
	t.field("Versions", tallied(fleet.Versions))
	t.grid([]string{"NEEDS ATTENTION", "PLAN", "STATE", "AGE", "REASON"}, rowsOf(fleet.Attention, func(c operator.Concern) []string {
		return []string{c.Runtime.InstanceID, c.Runtime.Plan, stateOf(c.Runtime), age(c.Runtime.CreatedAt), c.Reason}
	}))
}

func drawRolloutsAndPools(t table, fleet operator.Fleet) {
	var open []string
	for _, state := range slices.Sorted(maps.Keys(fleet.Rollouts)) {
		open = append(open, some(fleet.Rollouts[state], string(state)))
	}
	if rollouts := joined(", ", open...); rollouts != "" {
		t.field("Rollouts", rollouts+"; see `trellis rollouts list`")
	}
	for _, p := range fleet.Pools {
		t.field("Pool", joined(", ", fmt.Sprintf("%s has %d of %s available", p.Pool, p.Available, counted(p.Accounts, "account")),
			some(p.Dirty, "dirty"), when(p.Waiting > 0, counted(p.Waiting, "runtime")+" waiting"))+
			when(p.Exhausted() || p.Dirty > 0, "; see `trellis accounts list`"))
	}
}

func tallied(counts []operator.Count) string {
	parts := make([]string, len(counts))
	for i, count := range counts {
		parts[i] = fmt.Sprintf("%s (%d)", cmp.Or(count.Name, "not known"), count.Runtimes)
	}
	return strings.Join(parts, ", ")
}
