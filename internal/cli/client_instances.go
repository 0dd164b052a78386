package cli

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/pivotal-cf/brokerapi/v10/domain"
	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/osbclient"
)

func provisionCommand() *cobra.Command {
	var planName string
	var wait bool
	var request osbclient.Request
	command := osbCommand("provision ID --plan PLAN", "Create an instance", 1,
		func(command *cobra.Command, client osbclient.Client, args []string) error {
			if planName == "" {
				return errors.New("--plan is not set; `trellis client catalog` lists the plans")
			}
			plan, err := client.Plan(command.Context(), planName)
			if err != nil {
				return err
			}
			request.ServiceID, request.PlanID = plan.ServiceID, plan.ID
			started, err := client.Provision(command.Context(), args[0], request)
			if err != nil {
				return err
			}
			return follow(command, client, args[0], started, wait)
		})
	command.Flags().StringVar(&planName, "plan", "", "the plan's name")
	completeFlag(command, "plan", brokerPlans)
	command.Flags().StringVar(&request.Organization, "org", "-", "the tenant's organisation")
	command.Flags().StringVar(&request.Space, "space", "-", "the tenant's space")
	command.Flags().Var(jsonObject{&request.Context}, "context", "the platform's context, as JSON or the name of a file")
	parametersFlag(command, &request.Parameters)
	waitFlag(command, &wait)
	return command
}

func updateCommand() *cobra.Command {
	var planName, maintenance string
	var wait bool
	var request osbclient.Request
	command := osbCommand("update ID", "Change an instance's parameters, plan or version", 1,
		func(command *cobra.Command, client osbclient.Client, args []string) error {
			if planName != "" {
				plan, err := client.Plan(command.Context(), planName)
				if err != nil {
					return err
				}
				request.PlanID = plan.ID
			}
			if maintenance != "" {
				request.MaintenanceInfo = &domain.MaintenanceInfo{Version: maintenance}
			}
			started, err := client.Update(command.Context(), args[0], request)
			if err != nil {
				return err
			}
			return follow(command, client, args[0], started, wait)
		})
	command.Flags().StringVar(&planName, "plan", "", "the plan to change to")
	completeFlag(command, "plan", brokerPlans)
	command.Flags().StringVar(&maintenance, "maintenance-version", "",
		"upgrade to this version of the plan's maintenance_info")
	command.Flags().Var(jsonObject{&request.Context}, "context", "the platform's context, as JSON or the name of a file")
	parametersFlag(command, &request.Parameters)
	waitFlag(command, &wait)
	return command
}

func statusCommand() *cobra.Command {
	var wait bool
	command := osbCommand("status ID", "Show the state of an instance's latest operation", 1,
		func(command *cobra.Command, client osbclient.Client, args []string) error {
			if wait {
				return await(command, client, args[0], "")
			}
			status, err := client.Status(command.Context(), args[0], "")
			if err != nil {
				return err
			}
			return report(command, args[0], status)
		})
	waitFlag(command, &wait)
	return command
}

func fetchCommand() *cobra.Command {
	var format *string
	command := osbCommand("get ID", "Show an instance's plan and parameters", 1,
		func(command *cobra.Command, client osbclient.Client, args []string) error {
			instance, err := client.Fetch(command.Context(), args[0])
			if err != nil {
				return err
			}
			return show(command.OutOrStdout(), *format, instance, func(t table) {
				name := instance.PlanID // a retired plan is not in the catalog
				if plan, err := client.Plan(command.Context(), name); err == nil {
					name = plan.Name
				}
				t.row("Plan:", name)
				t.row("Parameters:", string(instance.Parameters))
				t.row("Metadata:", string(instance.Metadata))
			})
		})
	format = outputFlag(command)
	return command
}

func deprovisionCommand() *cobra.Command {
	var wait bool
	command := osbCommand("deprovision ID", "Delete an instance and its cluster", 1,
		func(command *cobra.Command, client osbclient.Client, args []string) error {
			started, err := client.Deprovision(command.Context(), args[0])
			if gone(err) {
				return fmt.Errorf("there is no instance %q; it is deleted already, or never existed", args[0])
			}
			if err != nil {
				return err
			}
			return follow(command, client, args[0], started, wait)
		})
	waitFlag(command, &wait)
	return command
}

func gone(err error) bool {
	refusal, refused := errors.AsType[*osbclient.StatusError](err)
	return refused && refusal.Status == http.StatusGone
}
