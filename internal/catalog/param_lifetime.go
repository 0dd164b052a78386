package catalog

import (
	"cmp"
	"encoding/json"
	"time"
	_ "time/tzdata" // so that time zones can be checked where the system has none

	"github.com/robfig/cron"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

var lifetimeParameters = parameterGroup{parameters: []parameter{
	{
		field: model.FieldHibernated,
		title: "Hibernated",
		schema: func(*ResolvedPlan) *schema.Schema {
			return schema.Flag("Whether the cluster sleeps: its nodes and API server are stopped, and its data is kept.")
		},
		resolve: func(r *resolver, path fieldPath) { r.spec.Hibernated = value[bool](r, path) },
	},
	{
		field:   model.FieldSchedules,
		title:   "Hibernation schedules",
		schema:  schedulesSchema,
		resolve: resolveSchedules,
	},
	{
		field: model.FieldDeletionProtection,
		title: "Deletion protection",
		schema: func(*ResolvedPlan) *schema.Schema {
			return schema.Flag("Whether deleting the instance is refused. " +
				"It never holds up the clean-up of a provisioning that did not succeed.")
		},
		resolve:       func(r *resolver, path fieldPath) { r.spec.DeletionProtection = value[bool](r, path) },
		fixedInTrials: true,
		checkDefault: func(plan *Plan, value json.RawMessage, at reporter) {
			if plan.Trial != nil && string(value) == "true" {
				at.add(schema.Forbidden, "cannot be set in a trial, which is deleted when its time is up")
			}
		},
	},
}}

func schedulesSchema(*ResolvedPlan) *schema.Schema {
	schedule := schema.Object("").
		With("start", schema.Text("When to hibernate, as a cron expression such as 0 20 * * 1-5.", 100)).
		With("end", schema.Text("When to wake, in the same form.", 100)).
		With("location", schema.Text("The time zone, such as Europe/Berlin. Without it, UTC.", 100))
	return schema.List("When Gardener hibernates and wakes the cluster by itself. An update replaces the whole list.",
		schedule, 10)
}

func resolveSchedules(r *resolver, path fieldPath) {
	r.spec.HibernationSchedules = value[[]model.Schedule](r, path)
	seen := map[string]bool{}
	for i, schedule := range r.spec.HibernationSchedules {
		here := path.index(i)
		if schedule.Start == "" && schedule.End == "" {
			r.problems.Add(schema.Required, here, "needs a start, an end or both")
		}
		r.checkCron(here.key("start"), schedule.Start, seen)
		r.checkCron(here.key("end"), schedule.End, seen)
		_, err := time.LoadLocation(cmp.Or(schedule.Location, "UTC"))
		if err != nil || schedule.Location == "Local" {
			r.problems.Add(schema.Invalid, here.key("location"),
				"%s must be a time zone such as Europe/Berlin", schema.Quote(schedule.Location))
		}
	}
}

// checkCron validates an optional cron expression, and adds it to seen.
func (r *resolver) checkCron(path fieldPath, expression string, seen map[string]bool) {
	if expression == "" {
		return
	}
	quoted := schema.Quote(expression)
	schedule, err := cron.ParseStandard(expression)
	switch {
	case err != nil || expression[0] == '@':
		r.problems.Add(schema.Invalid, path, "%s must be a cron expression of five fields, such as 0 20 * * 1-5", quoted)
	case schedule.Next(time.Now()).IsZero():
		// Gardener accepts it, and its hibernation controller then searches for the previous date without end.
		r.problems.Add(schema.Invalid, path, "%s names a date that never comes", quoted)
	case seen[expression]:
		r.problems.Add(schema.Duplicate, path, "%s is in the schedules twice, which Gardener refuses", quoted)
	}
	seen[expression] = true
}
