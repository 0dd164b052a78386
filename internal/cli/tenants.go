package cli

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func tenantsCommand() *cobra.Command {
	var params adminapi.TenantParams
	get := adminCommand("get TENANT", "Show a tenant's usage, quota and block for each plan", 1,
		func(command *cobra.Command, client adminapi.Client, format string, args []string) error {
			tenant, err := client.Tenant(command.Context(), model.TrimName(args[0]), params)
			if err != nil {
				return err
			}
			return show(command.OutOrStdout(), format, tenant, func(t table) { drawTenant(t, tenant) })
		})
	subjectFlag(get, &params.Platform, "platform", "the tenant's platform (default: the one named default)", platformNames)
	get.ValidArgsFunction = firstArgument(tenantsInUse)
	return group("tenants", "Show the usage and quotas of a global account or organisation", get)
}

func drawTenant(t table, tenant adminapi.Tenant) {
	t.field("Tenant", tenant.Tenant)
	t.field("Platform", tenant.Platform)
	t.grid([]string{"PLAN", "USED", "QUOTA", "QUOTA FROM", "NEW INSTANCES"},
		rowsOf(tenant.Plans, func(use adminapi.PlanUsage) []string {
			quota, source, admission := "unlimited", "", "allowed"
			if use.Quota != nil {
				quota = strconv.Itoa(*use.Quota)
				source = cmp.Or(when(use.Overridden, "operator"), "plan")
			}
			if use.Blocked {
				admission = "blocked"
			} else if use.Quota != nil && use.Used >= *use.Quota {
				admission = "quota used up"
			}
			return []string{use.Plan, strconv.Itoa(use.Used), quota, source, admission}
		}))
	limited := slices.ContainsFunc(tenant.Plans, func(use adminapi.PlanUsage) bool { return use.Blocked || use.Overridden })
	t.section("Who and why", when(limited, "trellis limits list"))
}
