package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/shoot"
)

func driftCommand() *cobra.Command {
	command := adminCommand("drift", "Show where Shoots and Secrets differ from the database", 0,
		func(command *cobra.Command, client adminapi.Client, format string, _ []string) error {
			report, err := client.Drift(command.Context())
			if err == nil {
				err = show(command.OutOrStdout(), format, report, func(t table) { drawDrift(t, report) })
			}
			if err == nil && len(report.Findings) > 0 {
				return badAnswer("there is drift: " + counted(len(report.Findings), "finding"))
			}
			return err
		})
	command.Long = command.Short + ". Nothing is changed.\nThe exit code is 3 if there is drift."
	return command
}

func drawDrift(t table, report adminapi.DriftReport) {
	t.row(fmt.Sprintf("Compared %s with %s.", counted(report.Shoots, "Shoot"), counted(report.Runtimes, "runtime")) +
		when(len(report.Findings) == 0, " There is no drift."))
	t.grid([]string{"KIND", "INSTANCE", "OBJECT", "DETAIL"},
		rowsOf(report.Findings, func(f adminapi.DriftFinding) []string {
			return []string{string(f.Kind), f.InstanceID, f.Object, f.Detail}
		}))
	for _, f := range report.Findings {
		t.row()
		t.row(f.Object + " (" + string(f.Kind) + ")")
		drawDeviations(t, f.Deviations)
		t.row("  Remedy: " + f.Remedy)
		if f.Repairable {
			t.row("  Run:    trellis runtimes repair " + shellSafeID(f.InstanceID, f.RuntimeID) + " --wait")
		}
	}
}

func drawDeviations(t table, deviations []shoot.FieldDrift) {
	for _, deviation := range deviations {
		for _, change := range deviation.Changes {
			from := cmp.Or(string(change.From), "not set")
			to := cmp.Or(string(change.To), "not set")
			t.row(fmt.Sprintf("  %s is %s, and should be %s", change.Path, from, to))
		}
		if deviation.RepairError != "" {
			t.row(fmt.Sprintf("  %s cannot be set back: %s", deviation.Field, deviation.RepairError))
		} else if len(deviation.Changes) == 0 {
			t.row(fmt.Sprintf("  %s is kept outside the Shoot, and a failed update may have changed it", deviation.Field))
		}
	}
}
