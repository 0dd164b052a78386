package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// maxOutage is how long --wait tolerates a broker that does not answer. It is longer than a restart takes.
var maxOutage = 2 * time.Minute

// waiter is the --wait and --timeout of a command that begins something.
type waiter struct {
	wanted  bool
	timeout time.Duration
}

func (w *waiter) flags(command *cobra.Command) {
	waitFlag(command, &w.wanted)
	command.Flags().DurationVar(&w.timeout, "timeout", 0, "fail if --wait takes longer, such as 30m; the work goes on")
	commandLineOnly(command, "timeout")
}

// progressCheck asks the broker once how some work is going.
type progressCheck func(context.Context) (description string, done bool, err error)

// until polls until check is done, and shows its description in a progress bar. What names the work in an error.
func (w *waiter) until(command *cobra.Command, what, description string, check progressCheck) error {
	ctx := command.Context()
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, w.timeout, fmt.Errorf("--timeout of %s has passed", w.timeout))
		defer cancel()
	}
	bar := newProgress(command.ErrOrStderr())
	defer bar.clear()
	bar.show(description)
	answered := time.Now()
	err := poll(ctx, func(err error) {
		if err != nil {
			bar.show("the broker does not answer; still waiting")
		}
	}, func() (bool, error) {
		description, done, err := check(ctx)
		switch {
		case unavailable(err) && time.Since(answered) > maxOutage:
			return false, errors.New(err.Error()) // drop the type, so that poll stops retrying
		case err == nil && !done:
			answered = time.Now()
			bar.show(description)
		}
		return done, err
	})
	if err != nil {
		return fmt.Errorf("stopped waiting, which does not stop %s: %w", what, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// operation waits for op to end and returns its final state. Without --wait it returns op unchanged.
func (w *waiter) operation(
	command *cobra.Command, client adminapi.Client, op adminapi.Operation,
) (adminapi.Operation, error) {
	if !w.wanted || op.State != model.InProgress {
		return op, nil
	}
	id := op.ID
	err := w.until(command, "operation "+id, op.Description, func(ctx context.Context) (_ string, _ bool, err error) {
		op, err = client.Operation(ctx, id)
		return op.Description, err == nil && op.State != model.InProgress, err
	})
	return op, err
}

// showOperation prints an operation that has just started. With --wait it first waits for it to end.
func (w *waiter) showOperation(command *cobra.Command, client adminapi.Client, format string, op adminapi.Operation) error {
	op, err := w.operation(command, client, op)
	if err == nil {
		err = show(command.OutOrStdout(), format, op, func(t table) { drawOperation(t, op) })
	}
	return cmp.Or(err, failureOf(op))
}

// failureOf is nil for an operation that is running or has succeeded.
func failureOf(op adminapi.Operation) error {
	if op.State == model.InProgress || op.State == model.Succeeded {
		return nil
	}
	return fmt.Errorf("%s: %s", op.State, op.Description)
}
