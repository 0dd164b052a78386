package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func previewCommand() *cobra.Command {
	var request adminapi.PreviewRequest
	var platformContext json.RawMessage
	command := adminCommand("preview [ID]", "Show what a provision, or an update of ID, would do", 0,
		func(command *cobra.Command, client adminapi.Client, format string, args []string) error {
			if err := decodeContext(platformContext, &request.Context); err != nil {
				return err
			}
			preview, err := askPreview(command.Context(), client, request, args)
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			if len(args) == 0 && format == "table" {
				err = showProvision(out, preview)
			} else {
				err = show(out, format, preview, func(t table) { drawUpdate(t, preview) })
			}
			if err == nil && !preview.Accepted {
				return badAnswer("Gardener would refuse this")
			}
			return err
		})
	command.Long = "Without ID, print the Shoot that a provision would create. With ID, show how an update would change\n" +
		"that runtime's Shoot. Nothing is changed. The exit code is 3 if Gardener's dry run refuses it."
	command.Args = func(command *cobra.Command, args []string) error { return exactly(min(len(args), 1))(command, args) }
	flags := command.Flags()
	flags.StringVar(&request.Plan, "plan", "", "the plan to provision, or to change to")
	parametersFlag(command, &request.Parameters)
	flags.Var(jsonObject{&platformContext}, "context", "the platform's context, as JSON or the name of a file")
	flags.StringVar(&request.InstanceID, "instance-id", "", "for a provision, the instance's id, which decides its zones")
	subjectFlag(command, &request.Platform, "platform", "for a provision, the platform that would send it", platformNames)
	flags.StringVar(&request.MaintenanceVersion, "maintenance-version", "",
		"for an update, upgrade to this version of the plan's maintenance_info")
	commandLineOnly(command, "plan", "parameters", "context", "instance-id", "maintenance-version")
	completeFlag(command, "plan", plansInUse)
	command.ValidArgsFunction = firstArgument(runtimeIDs)
	return command
}

func decodeContext(encoded json.RawMessage, into *model.Context) error {
	if encoded == nil {
		return nil
	}
	if err := json.Unmarshal(encoded, into); err != nil {
		return fmt.Errorf("--context: %w", err)
	}
	return nil
}

// manifest is a Shoot without the empty status that it would print.
type manifest struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta  `json:"metadata"`
	Spec     gardener.ShootSpec `json:"spec"`
}

func manifestOf(shoot *gardener.Shoot) manifest {
	return manifest{shoot.TypeMeta, shoot.ObjectMeta, shoot.Spec}
}

func askPreview(
	ctx context.Context, client adminapi.Client, request adminapi.PreviewRequest, args []string,
) (adminapi.Preview, error) {
	update := len(args) > 0
	switch {
	case update && request.InstanceID != "":
		return adminapi.Preview{}, errors.New("--instance-id is for a provision; leave out either it or ID")
	case update:
		return client.PreviewUpdate(ctx, args[0], request)
	case request.MaintenanceVersion != "":
		return adminapi.Preview{}, errors.New("--maintenance-version is for an update; give the runtime's ID")
	case request.Plan == "":
		return adminapi.Preview{}, errors.New("--plan is not set; " +
			"name a plan to preview a provision, or a runtime's ID to preview an update")
	}
	return client.PreviewProvision(ctx, request)
}

// showProvision prints the dry run's result and the notes as comments, so that the whole is still YAML.
func showProvision(out io.Writer, preview adminapi.Preview) error {
	if err := show(out, "yaml", manifestOf(preview.Shoot), nil); err != nil {
		return err
	}
	showLines(out, "# ", strings.Join(append([]string{"Gardener " + describeDryRun(preview)}, preview.Notes...), "\n"))
	return nil
}

func describeDryRun(preview adminapi.Preview) string {
	if preview.Accepted {
		return "accepts this."
	}
	return "refuses this: " + preview.Refusal
}

func drawUpdate(t table, preview adminapi.Preview) {
	if len(preview.Changes) == 0 {
		t.row("The Shoot would not change.")
	}
	for _, change := range preview.Changes {
		t.row(change.Path)
		drawSide(t, "  - ", change.From)
		drawSide(t, "  + ", change.To)
	}
	t.row()
	if !preview.ReplacesNodes {
		t.row("No node would be replaced.")
	}
	for _, replacement := range preview.Replacements {
		t.row("The nodes of " + replacement.Pool + " would be replaced: " + replacement.Reason)
	}
	t.row("Gardener " + describeDryRun(preview))
	for _, note := range preview.Notes {
		t.row(note)
	}
}

// drawSide prints one side of a change as YAML, since it may be a whole pool.
func drawSide(t table, prefix string, value json.RawMessage) {
	if len(value) == 0 {
		return
	}
	text, err := plainYAML(string(value))
	if err != nil {
		text = string(value)
	}
	showLines(t, prefix, text)
}
