package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
)

func dismissCommand() *cobra.Command {
	var dismissal adminapi.DismissRequest
	command := adminCommand("dismiss ID --step NAME --reason TEXT", "End the background retries of a skipped step", 1,
		func(command *cobra.Command, client adminapi.Client, format string, args []string) error {
			if dismissal.Step == "" {
				return errors.New("--step is not set; `trellis runtimes get ID` lists the skipped steps")
			}
			runtime, err := client.Dismiss(command.Context(), args[0], dismissal)
			if err != nil {
				return err
			}
			return show(command.OutOrStdout(), format, runtime, func(t table) {
				t.field("Instance", runtime.InstanceID)
				t.field("Dismissed", dismissal.Step+"; its work stays undone")
			})
		})
	subjectFlag(command, &dismissal.Step, "step", "the skipped step, such as Delete_Kubeconfig", cobra.NoFileCompletions)
	reasonFlag(command, &dismissal.Reason, "why the step can stay undone, for the record")
	command.ValidArgsFunction = firstArgument(runtimeIDs)
	return command
}
