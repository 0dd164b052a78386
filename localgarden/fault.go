package main

import (
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/localgarden/internal/fault"
	"github.com/trellis-broker/trellis/localgarden/internal/garden"
)

// openFaults connects to the garden that --dir names.
type openFaults func() (fault.Store, error)

func faultCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "fault",
		Short: "Make control planes and extensions slow, hang or fail",
		// Without Args and RunE, cobra would answer an unknown subcommand with its help and exit code 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&dir, "dir", "", "directory of the running garden (required; also TRELLIS_DIR)")
	open := func() (fault.Store, error) {
		if err := flagsFromEnvironment(cmd.PersistentFlags()); err != nil {
			return fault.Store{}, err
		}
		client, err := garden.Connect(dir)
		return fault.Store{Garden: client}, err
	}
	cmd.AddCommand(addFaultCommand(open), listFaultsCommand(open), clearFaultsCommand(open))
	return cmd
}

// faultFlags are the flags of `localgarden fault add`.
type faultFlags struct {
	fault.Fault
	shoot        string
	controlPlane bool
	extensions   []string
}

// faults returns one fault for each part that the flags name.
func (f faultFlags) faults() ([]fault.Fault, error) {
	parts := f.extensions
	if f.controlPlane == (len(parts) > 0) || slices.Contains(parts, "") {
		return nil, errors.New("choose what to strike with either --control-plane or --extension TYPE")
	}
	if f.controlPlane {
		parts = []string{""}
	}
	if f.shoot != "" {
		f.Strikes = map[string]int{f.shoot: 0}
	}
	var faults []fault.Fault
	for _, f.Extension = range parts {
		if err := f.Validate(); err != nil {
			return nil, err
		}
		faults = append(faults, f.Fault)
	}
	return faults, nil
}

func addFaultCommand(open openFaults) *cobra.Command {
	var f faultFlags
	cmd := &cobra.Command{
		Use:   "add (--shoot NAME | --next COUNT) (--control-plane | --extension TYPE) (--slow DURATION | --hang | --fail CODE)",
		Short: "Add a fault, and print its ID",
		Example: "  localgarden fault add --dir DIR --next 1 --control-plane --fail ERR_INFRA_RATE_LIMITS_EXCEEDED --times 2\n" +
			"  localgarden fault add --dir DIR --shoot demo --extension acl --hang --on delete",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			faults, err := f.faults()
			if err != nil {
				return err
			}
			store, err := open()
			if err != nil {
				return err
			}
			for _, added := range faults {
				id, err := store.Add(cmd.Context(), added)
				if err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), id)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.shoot, "shoot", "", "strike the Shoot of this name, which need not exist yet")
	flags.IntVar(&f.Next, "next", 0, "strike this many of the Shoots that are created next")
	flags.BoolVar(&f.controlPlane, "control-plane", false, "strike the control plane")
	flags.StringSliceVar(&f.extensions, "extension", nil, "strike the extensions of these types, with a fault for each")
	flags.DurationVar(&f.Slow, "slow", 0, "wait this long before the work")
	flags.BoolVar(&f.Hang, "hang", false, "wait until the fault is cleared")
	flags.StringVar((*string)(&f.Fail), "fail", "", "fail with this Gardener error code, such as ERR_INFRA_UNAUTHORIZED")
	flags.IntVar(&f.Times, "times", 0, "strike each Shoot only this often (default: until cleared)")
	flags.StringVar((*string)(&f.On), "on", string(fault.Reconcile), "operation to strike: reconcile (which includes creation), delete, migrate or restore")
	return cmd
}

func listFaultsCommand(open openFaults) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the faults, and how often each has struck",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := open()
			if err != nil {
				return err
			}
			faults, err := store.List(cmd.Context())
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
			fmt.Fprintln(table, "ID\tPART\tON\tEFFECT\tSTRIKES")
			for _, f := range faults {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", f.ID, f.Part(), f.On, f.Effect(), f.Tally())
			}
			return table.Flush()
		},
	}
}

func clearFaultsCommand(open openFaults) *cobra.Command {
	return &cobra.Command{
		Use:   "clear [ID...]",
		Short: "Remove the faults named, or all; whatever they delay goes on",
		RunE: func(cmd *cobra.Command, ids []string) error {
			store, err := open()
			if err != nil {
				return err
			}
			return store.Clear(cmd.Context(), ids...)
		},
	}
}
