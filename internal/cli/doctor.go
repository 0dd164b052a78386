package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/app"
	"github.com/trellis-broker/trellis/internal/doctor"
)

const offlineDoctorHint = "to examine the settings with no broker and no token, " +
	"give doctor the flags or variables that serve gets:\n" +
	"  trellis doctor --garden-kubeconfig FILE --project NAME --management-kubeconfig FILE --database-url URL"

func doctorCommand() *cobra.Command {
	config := app.Defaults()
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the database, the garden and the management cluster, and say how to fix each problem",
		Long: `Check the database, the garden and the management cluster, and say how to fix each problem.

By default the running broker is asked. With --garden-kubeconfig or TRELLIS_GARDEN_KUBECONFIG, doctor
examines serve's settings itself, and needs no broker and no token. Neither way changes anything.
The exit code is 3 if a check fails.`,
		Args: exactly(0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	command.Flags().SortFlags = false
	adminURLFlag(command)
	format := outputFlag(command)
	dependencyFlags(command.Flags(), &config)
	command.RunE = func(command *cobra.Command, _ []string) error {
		report, source, err := runChecks(command, config)
		if err == nil {
			err = show(command.OutOrStdout(), *format, report, func(t table) { drawChecks(t, source, report) })
		}
		if err == nil && !report.Healthy {
			return badAnswer("a check has failed")
		}
		return err
	}
	return command
}

// runChecks also returns a sentence that says what it checked, because a variable may have decided that.
func runChecks(command *cobra.Command, config app.Config) (report doctor.Report, source string, err error) {
	ctx := command.Context()
	if config.GardenKubeconfig != "" {
		report = app.RunDoctor(ctx, config)
		return report, "Examined these flags and variables from here, and no running broker.", ctx.Err()
	}
	client, err := adminClient(command)
	if err != nil {
		return report, "", fmt.Errorf("%w\n%s", err, offlineDoctorHint)
	}
	report, err = client.Doctor(ctx)
	if unavailable(err) && ctx.Err() == nil {
		err = fmt.Errorf("%w\n%s", err, offlineDoctorHint)
	}
	return report, "Asked the broker at " + client.URL + ", which examined its own settings.", err
}

func drawChecks(t table, source string, report doctor.Report) {
	t.row(source)
	t.row()
	t.row("CHECK", "STATUS", "DETAIL")
	for _, check := range report.Checks {
		name, status := check.Name, string(check.Status)
		detail := joined("\n", check.Detail, when(check.Remedy != "", "To fix: "+check.Remedy))
		for line := range strings.SplitSeq(detail, "\n") {
			t.row(name, status, line)
			name, status = "", ""
		}
	}
}
