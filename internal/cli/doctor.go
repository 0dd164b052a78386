package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/app"
	"github.com/trellis-broker/trellis/internal/doctor"
)

const offlineDoctorHint = "to examine the settings with no broker and no token, give doctor the flags or variables that serve gets:\n" +
	"  trellis doctor --garden-kubeconfig FILE --project NAME --management-kubeconfig FILE --database-url URL"

func doctorCommand() *cobra.Command {
	config := app.Defaults()
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the database, the garden and the management cluster, and say how to mend each",
		Long: `Check the database, the garden and the management cluster, and say how to mend each.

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

// runChecks also says what the report is of, since a variable may have made that choice.
func runChecks(command *cobra.Command, config app.Config) (report doctor.Report, source string, err error) {
	ctx := command.Context()
	if config.GardenKubeconfig != "" {
		report = app.Examine(ctx, config)
		return report, "Examined these flags and variables from here, and no running broker.", ctx.Err()
	}
	client, err := adminClient(command)
	if err != nil {
		return report, "", fmt.Errorf("%w\n%s", err, offlineDoctorHint)
	}
	if report, err = client.Doctor(ctx); unavailable(err) && ctx.Err() == nil {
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
		for line := range strings.SplitSeq(joined("\n", check.Detail, when(check.Remedy != "", "To mend: "+check.Remedy)), "\n") {
			t.row(name, status, line)
			name, status = "", ""
		}
	}
}
