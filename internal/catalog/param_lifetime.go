package catalog

import (
	"cmp"
	"slices"
	"time"
	_ "time/tzdata" // so that time zones can be checked where the system has none

	"github.com/robfig/cron"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

func hibernatedSchema(*ResolvedPlan) *schema.Schema {
	return schema.Flag("Whether the cluster sleeps: its nodes and API server are stopped, and its data is kept.")
}

func resolveHibernated(d *draft, path at) { d.spec.Hibernated = value[bool](d, path) }

func schedulesSchema(*ResolvedPlan) *schema.Schema {
	schedule := schema.Object("").
		With("start", schema.Text("When to hibernate, as a cron expression such as 0 20 * * 1-5.", 100)).
		With("end", schema.Text("When to wake, in the same form.", 100)).
		With("location", schema.Text("The time zone, such as Europe/Berlin. Without it, UTC.", 100))
	return schema.List("When Gardener hibernates and wakes the cluster by itself. An update replaces the whole list.", schedule, 10)
}

func resolveSchedules(d *draft, path at) {
	d.spec.HibernationSchedules = value[[]model.Schedule](d, path)
	var seen []string
	for i, schedule := range d.spec.HibernationSchedules {
		here := path.index(i)
		if schedule.Start == "" && schedule.End == "" {
			d.problems.Add(here, "needs a start, an end or both")
		}
		for _, moment := range [][2]string{{"start", schedule.Start}, {"end", schedule.End}} {
			key, expression := moment[0], moment[1]
			if expression == "" {
				continue
			}
			if _, err := cron.ParseStandard(expression); err != nil || expression[0] == '@' {
				d.problems.Add(here.key(key), "%s must be a cron expression of five fields, such as 0 20 * * 1-5", schema.Quote(expression))
			} else if slices.Contains(seen, expression) {
				d.problems.Add(here.key(key), "%s is in the schedules twice, which Gardener refuses", schema.Quote(expression))
			}
			seen = append(seen, expression)
		}
		if _, err := time.LoadLocation(cmp.Or(schedule.Location, "UTC")); err != nil || schedule.Location == "Local" {
			d.problems.Add(here.key("location"), "%s must be a time zone such as Europe/Berlin", schema.Quote(schedule.Location))
		}
	}
}

func protectionSchema(*ResolvedPlan) *schema.Schema {
	return schema.Flag("Whether deleting the instance is refused. It never holds up the clean-up of a provisioning that did not succeed.")
}

func resolveProtection(d *draft, path at) { d.spec.DeletionProtection = value[bool](d, path) }
