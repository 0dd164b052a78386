package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/admin"
	"github.com/trellis-broker/trellis/internal/operator"
)

// adminCommand returns a command that calls the admin API and prints in a format of choice.
func adminCommand(use, short string, args int, run func(*cobra.Command, admin.Client, string, []string) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: exactly(args)}
	url, format := command.Flags().String("admin-url", "http://127.0.0.1:8081", "URL of the broker's admin port"), outputFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		secrets, err := clientSecrets()
		if err != nil {
			return err
		}
		if secrets.AdminToken == "" {
			return errors.New("TRELLIS_ADMIN_TOKEN is not set; set it, or TRELLIS_ADMIN_TOKEN_FILE, as for the broker")
		}
		return run(command, admin.Client{URL: *url, Token: secrets.AdminToken}, *format, args)
	}
	return command
}

func runtimesCommand() *cobra.Command {
	return group("runtimes", "Look after runtimes, as their operator", listRuntimesCommand(), getRuntimeCommand(), migrateCommand())
}

func listRuntimesCommand() *cobra.Command {
	var deleted bool
	command := adminCommand("list", "List the runtimes", 0, func(command *cobra.Command, client admin.Client, format string, _ []string) error {
		runtimes, err := client.AllRuntimes(command.Context(), operator.RuntimeQuery{Deleted: deleted})
		if err != nil {
			return err
		}
		slices.SortFunc(runtimes, func(a, b operator.Runtime) int { return a.CreatedAt.Compare(b.CreatedAt) })
		return show(command.OutOrStdout(), format, operator.RuntimeList{Runtimes: runtimes}, func(t table) {
			t.row("INSTANCE", "PLAN", "REGION", "STATE", "SHOOT", "VERSION", "AGE")
			for _, r := range runtimes {
				t.row(r.InstanceID, r.Plan, r.Region, string(r.State), r.Shoot.Name, r.Shoot.KubernetesVersion, age(r.CreatedAt))
			}
		})
	})
	command.Flags().BoolVar(&deleted, "deleted", false, "include deleted runtimes")
	return command
}

func getRuntimeCommand() *cobra.Command {
	return adminCommand("get ID", "Show a runtime, by instance id or runtime id", 1, func(command *cobra.Command, client admin.Client, format string, args []string) error {
		status, err := client.Runtime(command.Context(), args[0])
		if err != nil {
			return err
		}
		return show(command.OutOrStdout(), format, status, func(t table) { drawRuntime(t, status) })
	})
}

func drawRuntime(t table, r operator.RuntimeStatus) {
	shoot := r.Shoot.Name + " (does not exist)"
	if r.Shoot.Exists {
		shoot = r.Shoot.Name + " (" + r.Shoot.Status + ")"
	}
	for _, line := range [][2]string{
		{"Instance:", r.InstanceID}, {"Runtime:", r.RuntimeID}, {"Name:", r.Name}, {"State:", string(r.State)},
		{"Plan:", r.Plan}, {"Region:", r.Region}, {"Tenant:", strings.Trim(r.Tenant.Account+" / "+r.Tenant.Subaccount, " /")},
		{"Parameters:", string(r.Parameters)}, {"Shoot:", shoot}, {"Out of date:", r.Shoot.Stale}, {"Seed:", r.Shoot.Seed},
		{"Kubernetes:", r.Shoot.KubernetesVersion}, {"Secret:", r.Secret.Name},
	} {
		if line[1] != "" {
			t.row(line[0], line[1])
		}
	}
	for _, step := range r.SkippedSteps {
		t.row("Skipped:", step.Name+", for "+age(step.Since)+": "+step.Error)
	}
	t.row()
	t.row("OPERATION", "KIND", "STATE", "AGE", "DESCRIPTION")
	for _, op := range r.Operations {
		t.row(op.ID, string(op.Kind), string(op.State), age(op.CreatedAt), op.Description)
	}
	if len(r.Operations) > 0 {
		drawSteps(t, r.Operations[0].Steps)
	}
}

func operationsCommand() *cobra.Command {
	get := adminCommand("get ID", "Show an operation and its steps", 1, func(command *cobra.Command, client admin.Client, format string, args []string) error {
		op, err := client.Operation(command.Context(), args[0])
		if err != nil {
			return err
		}
		return show(command.OutOrStdout(), format, op, func(t table) { drawOperation(t, op) })
	})
	return group("operations", "Look at operations, as the operator", get)
}

func drawOperation(t table, op operator.Operation) {
	t.row("Operation:", op.ID)
	t.row("Instance:", op.InstanceID)
	t.row("Kind:", string(op.Kind))
	t.row("Begun by:", strings.TrimSpace(string(op.Origin)+" "+op.RequestedBy))
	t.row("State:", string(op.State))
	t.row("Description:", op.Description)
	if len(op.Steps) > 0 {
		drawSteps(t, op.Steps)
	}
}

func drawSteps(t table, steps []operator.Step) {
	t.row()
	t.row("STEP", "STATE", "STARTED", "TOOK", "ATTEMPTS", "LAST ERROR")
	for _, step := range steps {
		t.row(step.Name, string(step.State), step.StartedAt.Format(time.RFC3339), took(step.StartedAt, step.EndedAt), strconv.Itoa(step.Attempts), step.Error)
	}
}
