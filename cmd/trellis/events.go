package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/admin"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/operator"
)

var eventColumns = []column[operator.Event]{
	{header: "TIME", cell: func(e operator.Event) string { return stamp(e.At) }, room: len("2006-01-02T15:04:05Z")},
	{header: "ACTION", cell: func(e operator.Event) string { return string(e.Action) }, room: len(model.ActionRenew)},
	{header: "INSTANCE", cell: func(e operator.Event) string { return e.InstanceID }},
	{header: "BY", cell: func(e operator.Event) string { return caller(e.Origin, e.RequestedBy) }},
	{header: "RUNTIME", cell: func(e operator.Event) string { return e.RuntimeID }, wide: true},
	{header: "REQUEST", cell: func(e operator.Event) string { return e.RequestID }, wide: true},
	{header: "DETAIL", cell: func(e operator.Event) string { return e.Detail }},
}

func eventsCommand() *cobra.Command {
	var query operator.EventQuery
	command := list[operator.Event, operator.EventList]{
		noun: "events", columns: eventColumns, limit: 50,
		key:      func(e operator.Event) string { return e.ID },
		document: func(events []operator.Event) operator.EventList { return operator.EventList{Events: events} },
		fetch: func(ctx context.Context, client admin.Client, limit int) ([]operator.Event, error) {
			return newest(limit, func(paging operator.Paging) ([]operator.Event, string, error) {
				query.Paging = paging
				page, err := client.Events(ctx, query)
				return page.Events, page.NextCursor, err
			})
		},
	}.command("events", "List operators' actions and changes to bindings, with who made them, the newest first")
	filterFlag(command, &query.Runtime, "runtime", "only those of this instance id or runtime id", runtimeIDs)
	return command
}
