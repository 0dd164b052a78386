package cli

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/spf13/cobra"
)

// pollInterval is the shortest time between two polls.
var pollInterval = 500 * time.Millisecond

// poll calls check until it is done, the broker refuses it or ctx ends. It keeps going while the broker is down.
// It calls onOutage with the error when an outage starts, and with nil when it ends.
func poll(ctx context.Context, onOutage func(error), check func() (done bool, err error)) error {
	pause := pollInterval
	wasDown := false
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		began := time.Now()
		done, err := check()
		switch {
		case done && err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && !unavailable(err):
			return err
		case wasDown != (err != nil):
			wasDown = !wasDown
			onOutage(err)
		}
		pause = pollInterval
		if err == nil {
			// Poll less often when replies are slow, so that watching a large fleet does not keep the broker busy.
			pause = max(pause, min(4*time.Since(began), time.Minute))
		}
	}
}

func watchFlag(command *cobra.Command, into *bool, usage string) {
	command.Flags().BoolVarP(into, "watch", "w", false, usage)
	commandLineOnly(command, "watch")
}

// watch calls check until it is done or the user interrupts, which is not an error. The first check must
// succeed, so that a wrong URL is not taken for a restart.
func watch(command *cobra.Command, check func() (done bool, err error)) error {
	ctx := command.Context()
	done, err := check()
	if !done && err == nil {
		err = poll(ctx, func(err error) {
			if err != nil {
				showLines(command.ErrOrStderr(), "trellis: still watching: ", err.Error())
			} else {
				fmt.Fprintln(command.ErrOrStderr(), "trellis: the broker answers again")
			}
		}, check)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // an interrupt is how a watch is ended
	}
	return err
}

// view is one thing that a command shows, once or whenever it changes.
type view[T any] struct {
	fetch func(context.Context) (T, error)
	draw  func(table, T)
	// final reports whether a value ends the watch. It may be nil.
	final func(T) bool
}

// show returns the last value that it printed.
func (v view[T]) show(command *cobra.Command, format string, watching bool) (shown T, err error) {
	out := command.OutOrStdout()
	first := true
	check := func() (bool, error) {
		value, err := v.fetch(command.Context())
		if err != nil || !first && reflect.DeepEqual(value, shown) {
			return false, err
		}
		switch {
		case watching && format == "table" && terminalWidth(out) > 0:
			fmt.Fprint(out, "\x1b[H\x1b[2J")
		case !first && format != "json":
			fmt.Fprintln(out, "---")
		}
		shown, first = value, false
		return v.final != nil && v.final(value), show(out, format, value, func(t table) { v.draw(t, value) })
	}
	if watching {
		err = watch(command, check)
	} else {
		_, err = check()
	}
	return shown, err
}

// unsuccessful is the error of a watch that has ended without seeing its work succeed.
func unsuccessful(command *cobra.Command, message string) error {
	if command.Context().Err() != nil { // a script must not take this for the work's success
		return &codedError{code: exitInterrupted}
	}
	return badAnswer(message)
}
