package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/osbclient"
)

type bindingCall func(*cobra.Command, osbclient.Client, []string) (osbclient.Binding, error)

// bindingCommand returns a command that prints a binding: by default its kubeconfig alone, to be
// redirected to a file.
func bindingCommand(use, short string, get bindingCall) *cobra.Command {
	format := "kubeconfig"
	command := osbCommand(use, short, 2, func(command *cobra.Command, client osbclient.Client, args []string) error {
		binding, err := get(command, client, args)
		if err != nil {
			return err
		}
		if format != "kubeconfig" {
			return show(command.OutOrStdout(), format, binding, nil)
		}
		showLines(command.OutOrStdout(), "", binding.Credentials.Kubeconfig)
		return nil
	})
	command.Flags().VarP(choice{&format, []string{"kubeconfig", "json", "yaml"}}, "output", "o", "output format")
	return command
}

func bindCommand() *cobra.Command {
	var request osbclient.Request
	command := bindingCommand("bind ID BINDING", "Create a binding, and print its kubeconfig",
		func(command *cobra.Command, client osbclient.Client, args []string) (osbclient.Binding, error) {
			return client.Bind(command.Context(), args[0], args[1], request)
		})
	parametersFlag(command, &request.Parameters)
	command.Flags().StringVar(&request.Predecessor, "predecessor", "",
		"rotate this binding: the new one inherits its parameters, and both stay valid")
	return command
}

func fetchBindingCommand() *cobra.Command {
	return bindingCommand("get-binding ID BINDING", "Print a binding's kubeconfig again",
		func(command *cobra.Command, client osbclient.Client, args []string) (osbclient.Binding, error) {
			return client.FetchBinding(command.Context(), args[0], args[1])
		})
}

func bindingStatusCommand() *cobra.Command {
	return osbCommand("binding-status ID BINDING", "Show a binding's state", 2,
		func(command *cobra.Command, client osbclient.Client, args []string) error {
			status, err := client.BindingStatus(command.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return report(command, args[1], status)
		})
}

func unbindCommand() *cobra.Command {
	return osbCommand("unbind ID BINDING", "Delete a binding, and revoke its access", 2,
		func(command *cobra.Command, client osbclient.Client, args []string) error {
			err := client.Unbind(command.Context(), args[0], args[1])
			if gone(err) {
				return fmt.Errorf("instance %q has no binding %q; it is deleted already, or never existed",
					args[0], args[1])
			}
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "%s: unbound\n", plain(args[1]))
			}
			return err
		})
}
