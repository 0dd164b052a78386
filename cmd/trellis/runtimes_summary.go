package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/admin"
	"github.com/trellis-broker/trellis/internal/operator"
)

func summaryCommand() *cobra.Command {
	var watching, check bool
	command := adminCommand("summary", "Count the runtimes, and show what needs attention", 0, func(command *cobra.Command, client admin.Client, format string, _ []string) error {
		fleet, err := view[operator.Fleet]{fetch: client.Fleet, draw: drawFleet}.show(command, format, watching)
		if err == nil && check && (fleet.Troubled > 0 || len(fleet.Attention) > 0 || fleet.GardenOutage != "" || fleet.Work.Paused) {
			return badAnswer("the fleet needs attention")
		}
		return err
	})
	watchFlag(command, &watching, "show it again whenever it changes")
	checkFlag(command, &check, "a runtime needs attention, the garden is away or work is paused")
	command.MarkFlagsMutuallyExclusive("watch", "check")
	return command
}

func drawFleet(t table, fleet operator.Fleet) {
	t.field("Runtimes", strconv.Itoa(fleet.Runtimes))
	t.field("Troubled", strconv.Itoa(fleet.Troubled)+when(fleet.Troubled > 0, "; see `trellis runtimes list --troubled -o wide`"))
	t.field("Work", describeWork(fleet.Work))
	t.field("Garden", joined("; ", fleet.GardenOutage, when(fleet.Simulated, "simulated, and makes no clusters")))
	t.field("States", tallied(fleet.States))
	t.field("Plans", tallied(fleet.Plans))
	t.field("Regions", tallied(fleet.Regions))
	t.field("Versions", tallied(fleet.Versions))
	t.grid([]string{"NEEDS ATTENTION", "PLAN", "STATE", "AGE", "REASON"}, rowsOf(fleet.Attention, func(c operator.Concern) []string {
		return []string{c.Runtime.InstanceID, c.Runtime.Plan, string(c.Runtime.State), age(c.Runtime.CreatedAt), c.Reason}
	}))
}

func tallied(counts []operator.Count) string {
	parts := make([]string, len(counts))
	for i, count := range counts {
		parts[i] = fmt.Sprintf("%s (%d)", cmp.Or(count.Name, "not known"), count.Runtimes)
	}
	return strings.Join(parts, ", ")
}
