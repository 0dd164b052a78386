package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/fleet"
)

func limitsCommand() *cobra.Command {
	return group("limits", "Set quotas for tenants, and block tenants or plans", listLimitsCommand(), quotaCommand(), blockCommand(), removeLimitCommand())
}

var limitColumns = []column[fleet.Limit]{
	{header: "TENANT", cell: func(l fleet.Limit) string { return l.Tenant }},
	{header: "PLAN", cell: planOf},
	{header: "LIMIT", cell: func(l fleet.Limit) string {
		if l.Quota == nil {
			return "blocked"
		}
		return strconv.Itoa(*l.Quota)
	}, room: len("blocked")},
	{header: "AGE", cell: func(l fleet.Limit) string { return age(l.SetAt) }, ticks: true, room: len("9m59s")},
	{header: "SET", cell: func(l fleet.Limit) string { return stamp(l.SetAt) }, wide: true},
	{header: "BY", cell: func(l fleet.Limit) string { return l.SetBy }},
	{header: "REASON", cell: func(l fleet.Limit) string { return l.Reason }},
}

// planOf falls back on the id, by which a plan that has left the catalog is named.
func planOf(l fleet.Limit) string { return cmp.Or(l.Plan, l.PlanID) }

func listLimitsCommand() *cobra.Command {
	return list[fleet.Limit, fleet.LimitList]{
		noun: "limits", columns: limitColumns,
		key:      func(l fleet.Limit) string { return l.Tenant + "/" + planOf(l) },
		document: func(limits []fleet.Limit) fleet.LimitList { return fleet.LimitList{Limits: limits} },
		fetch: func(ctx context.Context, client adminapi.Client, _ int) ([]fleet.Limit, error) {
			all, err := client.Limits(ctx)
			return all.Limits, err
		},
	}.command("list", "List the quotas and blocks that operators have set")
}

func quotaCommand() *cobra.Command {
	var on fleet.LimitOn
	var reason string
	command := adminCommand("quota --tenant TENANT --plan PLAN N", "Let a tenant have N instances of a plan, in place of the plan's quota", 1,
		func(command *cobra.Command, client adminapi.Client, format string, args []string) error {
			if on.Tenant == "" || on.Plan == "" {
				return errors.New("a quota needs both --tenant and --plan")
			}
			quota, err := strconv.Atoi(args[0])
			if err != nil {
				return fmt.Errorf("the quota must be a whole number, and is %q", args[0])
			}
			limits, err := client.SetLimit(command.Context(), on, fleet.LimitRequest{Quota: &quota, Reason: reason})
			if err != nil {
				return err
			}
			return showLimit(command, format, limits, fmt.Sprintf("The %s is now %d. Instances that exist stay.", describeLimit(on), quota))
		})
	limitFlags(command, &on)
	reasonFlag(command, &reason, "why, for other operators to see")
	return command
}

func blockCommand() *cobra.Command {
	var on fleet.LimitOn
	var reason string
	command := adminCommand("block (--tenant TENANT | --plan PLAN)", "Refuse new instances to a tenant, or of a plan", 0,
		func(command *cobra.Command, client adminapi.Client, format string, _ []string) error {
			if (on.Tenant == "") == (on.Plan == "") {
				return errors.New("a block needs either --tenant or --plan; to keep one tenant from one plan, set its quota to 0")
			}
			limits, err := client.SetLimit(command.Context(), on, fleet.LimitRequest{Reason: reason})
			if err != nil {
				return err
			}
			return showLimit(command, format, limits, "The "+describeLimit(on)+" is set. Instances that exist stay.")
		})
	limitFlags(command, &on)
	reasonFlag(command, &reason, "why; a customer who is refused sees it too")
	return command
}

func removeLimitCommand() *cobra.Command {
	var on fleet.LimitOn
	command := adminCommand("remove [--tenant TENANT] [--plan PLAN]", "Lift a block or, with both flags, go back to the plan's quota", 0,
		func(command *cobra.Command, client adminapi.Client, format string, _ []string) error {
			if on == (fleet.LimitOn{}) {
				return errors.New("name a block by --tenant or --plan, or a quota by both; `trellis limits list` shows them")
			}
			limits, err := client.RemoveLimit(command.Context(), on)
			if err != nil {
				return err
			}
			return showLimit(command, format, limits, "The "+describeLimit(on)+" is removed.")
		})
	limitFlags(command, &on)
	return command
}

func limitFlags(command *cobra.Command, on *fleet.LimitOn) {
	subjectFlag(command, &on.Tenant, "tenant", "a global account or organisation", tenantsInUse)
	subjectFlag(command, &on.Plan, "plan", "a plan's name or id", plansInCatalog)
}

// plansInCatalog needs no more than an operator's token: any tenant has a standing in each plan.
var plansInCatalog = asking(adminClient, func(ctx context.Context, client adminapi.Client) (candidates []candidate) {
	tenant, _ := client.Tenant(ctx, "any")
	for _, use := range tenant.Plans {
		candidates = append(candidates, candidate{word: use.Plan})
	}
	return candidates
})

func describeLimit(on fleet.LimitOn) string {
	switch {
	case on.Tenant == "":
		return "block on plan " + on.Plan
	case on.Plan == "":
		return fmt.Sprintf("block on tenant %q", on.Tenant)
	}
	return fmt.Sprintf("quota of tenant %q in plan %s", on.Tenant, on.Plan)
}

func showLimit(command *cobra.Command, format string, limits fleet.LimitList, sentence string) error {
	return show(command.OutOrStdout(), format, limits, func(t table) { t.row(sentence) })
}
