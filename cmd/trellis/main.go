// Command trellis is an Open Service Broker that sells Kubernetes clusters, and the tools to use it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(os.Stderr, "trellis:", plain(strings.TrimSuffix(line, "\n")))
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "trellis",
		Short: "An Open Service Broker that sells Kubernetes clusters",
		Long: "Trellis is an Open Service Broker that sells Kubernetes clusters, run by Gardener.\n\n" +
			"Every flag can also be set as a variable: --database-url as TRELLIS_DATABASE_URL.",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return flagsFromEnvironment(command.Flags()) },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(serveCommand(), clientCommand(), catalogCommand(), runtimesCommand(), operationsCommand(), keysCommand(), versionCommand())
	return root
}

// group returns a command that only holds others, and that fails on a misspelt one.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	command.AddCommand(commands...)
	return command
}

// exactly is cobra.ExactArgs with an error that shows what is expected.
func exactly(n int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("usage: %s", command.UseLine())
		}
		return nil
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the program's version",
		Args:  exactly(0),
		Run: func(command *cobra.Command, _ []string) {
			if info, ok := debug.ReadBuildInfo(); ok && version == "" {
				version = info.Main.Version
			}
			fmt.Fprintln(command.OutOrStdout(), "trellis", version)
		},
	}
}
