// Command localgarden runs a real Gardener API on one machine, with a gardenlet that gives each
// Shoot a real Kubernetes API server. docs/contributing/local-garden.md is its manual.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trellis-broker/trellis/localgarden/internal/embedded"
	"github.com/trellis-broker/trellis/localgarden/internal/garden"
	"github.com/trellis-broker/trellis/localgarden/internal/versions"
)

func main() {
	// The embedded servers parse their own command lines, and rely on the global flags.
	if len(os.Args) > 1 {
		if serve, ok := embedded.Server(os.Args[1]); ok {
			os.Exit(serve(os.Args[2:]))
		}
	}
	// Reset the global flags, or cobra would offer them on every other command too.
	pflag.CommandLine = pflag.NewFlagSet(os.Args[0], pflag.ExitOnError)

	root := &cobra.Command{
		Use:               "localgarden",
		Short:             "A real Gardener API on one machine",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(upCommand(), faultCommand(), kubectlCommand(), versionCommand())
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "localgarden:", err)
		os.Exit(1)
	}
}

func upCommand() *cobra.Command {
	var options garden.Options
	cmd := &cobra.Command{
		Use:   "up --dir DIR",
		Short: "Run the garden until interrupted",
		Long: "Run the garden on loopback ports until interrupted. A later run on the same directory finds\n" +
			"the same Shoots. Every flag is also a variable: --max-clusters is TRELLIS_MAX_CLUSTERS.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return garden.Up(ctx, options, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", "", "directory for the garden's state, logs and kubeconfigs (required)")
	flags.BoolVar(&options.SharedControlPlane, "shared-control-plane", false, "give all Shoots one API server, for large fleets")
	flags.IntVar(&options.MaxClusters, "max-clusters", 8, "fail Shoots past this many clusters; a shared control plane has no limit")
	flags.BoolVar(&options.MaintenanceWindows, "maintenance-windows", false,
		"maintain each Shoot in its daily window, and not only when it is annotated")
	return cmd
}

// flagsFromEnvironment fills each flag that the command line left out from TRELLIS_<FLAG>.
func flagsFromEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TRELLIS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if err := flags.Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

func kubectlCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "kubectl",
		Short:              "Run the built-in kubectl",
		DisableFlagParsing: true,
		Run:                func(_ *cobra.Command, args []string) { embedded.Kubectl(args) },
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of what is built in",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "Gardener    %s\nKubernetes  %s\netcd        %s\n",
				versions.Gardener(), versions.Kubernetes(), versions.Etcd())
		},
	}
}
