package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/admin"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/operator"
)

func migrateCommand() *cobra.Command {
	var seed string
	var wait bool
	command := adminCommand("migrate ID --seed NAME", "Move a runtime's control plane to another seed", 1,
		func(command *cobra.Command, client admin.Client, format string, args []string) error {
			if seed == "" {
				return errors.New("--seed is not set; name the seed to move to")
			}
			op, err := client.Migrate(command.Context(), args[0], seed)
			if err == nil && wait {
				op, err = awaitOperation(command, client, op)
			}
			if err != nil {
				return err
			}
			if err := show(command.OutOrStdout(), format, op, func(t table) { drawOperation(t, op) }); err != nil {
				return err
			}
			if op.State != model.InProgress && op.State != model.Succeeded {
				return fmt.Errorf("%s: %s", op.State, op.Description)
			}
			return nil
		})
	command.Flags().StringVar(&seed, "seed", "", "the seed to move to")
	waitFlag(command, &wait)
	return command
}

func awaitOperation(command *cobra.Command, client admin.Client, op operator.Operation) (operator.Operation, error) {
	bar := newProgress(command.ErrOrStderr())
	defer bar.clear()
	for id := op.ID; op.State == model.InProgress; {
		bar.show(op.Description)
		time.Sleep(500 * time.Millisecond)
		var err error
		if op, err = client.Operation(command.Context(), id); err != nil {
			return op, fmt.Errorf("stopped waiting, which does not stop operation %s: %w", id, err)
		}
	}
	return op, nil
}
