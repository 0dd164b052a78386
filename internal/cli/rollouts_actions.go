package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// waitGoal is what the --wait of a command that changes a rollout waits for.
type waitGoal struct {
	usage   string
	reached func(adminapi.Rollout) bool
	// failure judges the rollout once the goal is reached. It may be nil.
	failure func(adminapi.Rollout) error
}

var (
	untilStopped = waitGoal{"wait until it has finished, halted or is cancelled, and fail unless it finishes without a failure", stopped, rolloutFailure}
	// untilIdle looks at the state too: a rollout that someone has resumed runs nothing between two waves.
	untilIdle = waitGoal{usage: "wait until the upgrades that have begun have ended", reached: func(r adminapi.Rollout) bool {
		return r.State != model.RolloutRunning && r.Progress.Running == 0
	}}
)

// rolloutWaiter is the --wait and --timeout of such a command.
type rolloutWaiter struct {
	waiter
	waitGoal
}

func waitFor(command *cobra.Command, g waitGoal) *rolloutWaiter {
	w := &rolloutWaiter{waitGoal: g}
	w.flags(command)
	command.Flags().Lookup("wait").Usage = g.usage
	return w
}

// show prints a rollout as a change has left it, or with --wait at its goal.
func (w *rolloutWaiter) show(command *cobra.Command, client adminapi.Client, format string, r adminapi.RolloutStatus) (err error) {
	if id := r.ID; w.wanted && !w.reached(r.Rollout) {
		fmt.Fprintln(command.ErrOrStderr(), "trellis: waiting for rollout", plain(id)) // the bar has no room for it
		err = w.until(command, "rollout "+id, describeProgress(r.Rollout), func(ctx context.Context) (_ string, _ bool, err error) {
			r, err = client.Rollout(ctx, id)
			return describeProgress(r.Rollout), err == nil && w.reached(r.Rollout), err
		})
	}
	if err != nil {
		return err
	}
	format, wide := splitWide(format)
	err = show(command.OutOrStdout(), format, r, func(t table) { drawRollout(t, r, wide) })
	if err == nil && w.wanted && w.failure != nil {
		return w.failure(r.Rollout)
	}
	return err
}

// describeProgress is in the form from which a bar takes its percentage.
func describeProgress(r adminapi.Rollout) string {
	return fmt.Sprintf("%s: %d%%, %s", r.State, percentEnded(r.Progress), describeRolloutCounts(r.Progress))
}

// rolloutAction describes a command that changes a rollout's course.
type rolloutAction struct {
	// One of these is set: withReason if the change takes a --reason.
	change     func(adminapi.Client, context.Context, string) (adminapi.RolloutStatus, error)
	withReason func(adminapi.Client, context.Context, string, adminapi.ReasonRequest) (adminapi.RolloutStatus, error)
	waitGoal   waitGoal
	// applies is true of the rollouts that the broker lets it change.
	applies func(adminapi.Rollout) bool
}

func (s rolloutAction) command(use, short string) *cobra.Command {
	var reason string
	var wait *rolloutWaiter
	command := adminCommand(use, short, 1, func(command *cobra.Command, client adminapi.Client, format string, args []string) (err error) {
		var status adminapi.RolloutStatus
		if s.withReason != nil {
			status, err = s.withReason(client, command.Context(), args[0], adminapi.ReasonRequest{Reason: reason})
		} else {
			status, err = s.change(client, command.Context(), args[0])
		}
		if err != nil {
			return err
		}
		return wait.show(command, client, format, status)
	}, rolloutFormats...)
	wait = waitFor(command, s.waitGoal)
	if s.withReason != nil {
		reasonFlag(command, &reason, "why, for other operators to see")
	}
	command.ValidArgsFunction = firstArgument(rolloutIDs(s.applies))
	return command
}

func inState(states ...model.RolloutState) func(adminapi.Rollout) bool {
	return func(r adminapi.Rollout) bool { return slices.Contains(states, r.State) }
}

func retryable(r adminapi.Rollout) bool {
	return r.Progress.Failed > 0 && r.State != model.RolloutCancelled
}

func pauseRolloutCommand() *cobra.Command {
	return rolloutAction{withReason: adminapi.Client.PauseRollout, waitGoal: untilIdle, applies: inState(model.RolloutRunning)}.
		command("pause ID", "Keep a rollout from beginning further upgrades")
}

func resumeRolloutCommand() *cobra.Command {
	var request adminapi.ResumeRolloutRequest
	resume := func(client adminapi.Client, ctx context.Context, id string) (adminapi.RolloutStatus, error) {
		return client.ResumeRollout(ctx, id, request)
	}
	command := rolloutAction{change: resume, waitGoal: untilStopped, applies: inState(model.RolloutPaused, model.RolloutHalted)}.
		command("resume ID", "Let a paused rollout go on, or a halted one in spite of its failures")
	command.Flags().BoolVar(&request.IfPaused, "if-paused", false, "refuse if it has halted, and so accept no failure")
	commandLineOnly(command, "if-paused")
	return command
}

func cancelRolloutCommand() *cobra.Command {
	return rolloutAction{withReason: adminapi.Client.CancelRollout, waitGoal: untilIdle, applies: inState(model.RolloutRunning, model.RolloutPaused, model.RolloutHalted)}.
		command("cancel ID", "End a rollout for good; upgrades that have begun run to their end")
}

func retryRolloutCommand() *cobra.Command {
	return rolloutAction{change: adminapi.Client.RetryRollout, waitGoal: untilStopped, applies: retryable}.
		command("retry ID", "Give each failed runtime another turn, and let the rollout go on")
}
