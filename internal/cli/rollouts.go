package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func rolloutsCommand() *cobra.Command {
	return group("rollouts", "Upgrade many runtimes: canaries first, then wave by wave",
		createRolloutCommand(), listRolloutsCommand(), getRolloutCommand(),
		pauseRolloutCommand(), resumeRolloutCommand(), cancelRolloutCommand(), retryRolloutCommand())
}

// rolloutFormats has wide, which lists every runtime.
var rolloutFormats = []string{"table", "json", "yaml", "wide"}

var rolloutColumns = []column[adminapi.Rollout]{
	{header: "ROLLOUT", cell: func(r adminapi.Rollout) string { return r.ID }, minWidth: len(model.NewID())},
	{
		header: "STATE", cell: func(r adminapi.Rollout) string { return string(r.State) },
		minWidth: len(model.RolloutCancelled),
	},
	{header: "KUBERNETES", cell: func(r adminapi.Rollout) string { return r.Plan.KubernetesVersion }},
	{header: "IMAGE", cell: func(r adminapi.Rollout) string { return r.Plan.ImageVersion }},
	{
		header: "UPGRADED", cell: func(r adminapi.Rollout) string {
			return fmt.Sprintf("%d/%d", r.Progress.Succeeded, r.Progress.Total())
		},
		minWidth: len("1000/1000"),
	},
	{header: "FAILED", cell: func(r adminapi.Rollout) string { return strconv.Itoa(r.Progress.Failed) }},
	{header: "SKIPPED", cell: func(r adminapi.Rollout) string { return strconv.Itoa(r.Progress.Skipped) }},
	{
		header: "AGE", cell: func(r adminapi.Rollout) string { return age(r.CreatedAt) },
		changesWithTime: true, minWidth: len("9m59s"),
	},
	{header: "BY", cell: func(r adminapi.Rollout) string { return r.CreatedBy }, wide: true},
	{header: "SELECTOR", cell: func(r adminapi.Rollout) string { return describeSelector(r.Plan.Selector) }, wide: true},
	{header: "REASON", cell: func(r adminapi.Rollout) string { return r.Reason }},
}

func listRolloutsCommand() *cobra.Command {
	return list[adminapi.Rollout, adminapi.RolloutList]{
		noun: "rollouts", columns: rolloutColumns, limit: 50,
		key: func(r adminapi.Rollout) string { return r.ID },
		document: func(rollouts []adminapi.Rollout) adminapi.RolloutList {
			return adminapi.RolloutList{Rollouts: rollouts}
		},
		fetch: func(ctx context.Context, client adminapi.Client, limit int) ([]adminapi.Rollout, error) {
			return adminapi.CollectPages(limit, func(cursor string, size int) ([]adminapi.Rollout, string, error) {
				page, err := client.Rollouts(ctx, adminapi.RolloutsParams{Cursor: cursor, Limit: size})
				return page.Rollouts, page.NextCursor, err
			})
		},
	}.command("list", "List rollouts, the newest first")
}

func getRolloutCommand() *cobra.Command {
	var watching bool
	command := adminCommand("get ID", "Show a rollout's progress, its waves and what holds it up", 1,
		func(command *cobra.Command, client adminapi.Client, format string, args []string) error {
			format, wide := splitWide(format)
			status, err := view[adminapi.RolloutStatus]{
				fetch: func(ctx context.Context) (adminapi.RolloutStatus, error) { return client.Rollout(ctx, args[0]) },
				draw:  func(t table, r adminapi.RolloutStatus) { drawRollout(t, r, wide) },
				final: func(r adminapi.RolloutStatus) bool { return stopped(r.Rollout) },
			}.show(command, format, watching)
			failure := rolloutFailure(status.Rollout)
			if err == nil && watching && failure != nil {
				return unsuccessful(command, failure.Error())
			}
			return err
		}, rolloutFormats...)
	watchFlag(command, &watching, "show it again whenever it changes, until it has finished, halted or is cancelled; "+
		"exit with 3 unless it finishes without a failure")
	command.ValidArgsFunction = firstArgument(rolloutIDs(func(adminapi.Rollout) bool { return true }))
	return command
}

// splitWide turns the format wide into the format table and a flag.
func splitWide(format string) (_ string, wide bool) {
	if format == "wide" {
		return "table", true
	}
	return format, false
}

// stopped is false for a paused rollout, because it is expected to resume.
func stopped(r adminapi.Rollout) bool {
	return r.State != model.RolloutRunning && r.State != model.RolloutPaused
}

// rolloutFailure is nil for a rollout that has finished without a failure.
func rolloutFailure(r adminapi.Rollout) error {
	switch {
	case r.State != model.RolloutFinished:
		return errors.New(joined(": ", "the rollout is "+string(r.State), r.Reason))
	case r.Progress.Failed > 0:
		return errors.New("the rollout has finished, but " + counted(r.Progress.Failed, "upgrade") + " failed")
	}
	return nil
}

// rolloutIDs completes to the newest rollouts that a command can act on.
func rolloutIDs(applies func(adminapi.Rollout) bool) cobra.CompletionFunc {
	return completeFromBroker(adminClient, func(ctx context.Context, client adminapi.Client) (candidates []candidate) {
		page, _ := client.Rollouts(ctx, adminapi.RolloutsParams{Limit: adminapi.MaxPageSize})
		for _, r := range page.Rollouts {
			if applies(r) {
				candidates = append(candidates, candidate{r.ID, describeVersions(r.Plan) + ", " + string(r.State)})
			}
		}
		return candidates
	})
}
