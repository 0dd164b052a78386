package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/catalog"
)

func catalogCommand() *cobra.Command {
	check := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a catalog file, giving the line and cause of each problem",
		Args:  exactly(1),
		RunE: func(command *cobra.Command, args []string) error {
			checked, err := catalog.Load(args[0])
			if err != nil {
				return err
			}
			return show(command.OutOrStdout(), "table", checked, func(t table) {
				t.row("The catalog is valid.")
				t.row("SERVICE", "PLAN", "PROVIDER", "CLOUD PROFILE", "DESCRIPTION")
				for _, service := range checked.Services {
					for _, plan := range service.Plans {
						t.row(service.Name, plan.Name, plan.Provider, plan.CloudProfile, plan.Description)
					}
				}
			})
		},
	}
	builtin := &cobra.Command{
		Use:   "default",
		Short: "Print the built-in catalog, to start your own from",
		Args:  exactly(0),
		Run:   func(command *cobra.Command, _ []string) { fmt.Fprint(command.OutOrStdout(), catalog.Builtin) },
	}
	return group("catalog", "Work on a catalog file", check, builtin)
}
