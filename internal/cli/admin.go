package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/app"
)

// adminCommand returns a command that calls the admin API and prints in one of formats, as outputFlag takes them.
func adminCommand(use, short string, args int, run func(*cobra.Command, adminapi.Client, string, []string) error, formats ...string) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: exactly(args), ValidArgsFunction: cobra.NoFileCompletions}
	adminURLFlag(command)
	format := outputFlag(command, formats...)
	command.RunE = func(command *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return fmt.Errorf("the id is empty; usage: %s", command.UseLine())
		}
		client, err := adminClient(command)
		if err != nil {
			return err
		}
		return run(command, client, *format, args)
	}
	return command
}

func adminURLFlag(command *cobra.Command) {
	command.Flags().String("admin-url", "http://127.0.0.1:8081", "URL of the broker's admin port")
}

// adminClient is for a command that has adminURLFlag.
func adminClient(command *cobra.Command) (adminapi.Client, error) {
	secrets, err := app.LoadSecrets()
	if err == nil && secrets.AdminToken == "" && secrets.ViewerToken == "" { // or a viewer beside `make run` would become its admin
		secrets, err = clientSecrets()
	}
	client := adminapi.Client{URL: command.Flag("admin-url").Value.String(), Token: cmp.Or(secrets.AdminToken, secrets.ViewerToken)}
	if err == nil && client.Token == "" {
		err = errors.New("TRELLIS_ADMIN_TOKEN is not set; set it, or TRELLIS_ADMIN_TOKEN_FILE, as for the broker or to an OIDC token. To read, TRELLIS_VIEWER_TOKEN will do")
	}
	return client, err
}

// unavailable reports whether the broker, or something that it needs, is away and may come back.
func unavailable(err error) bool {
	refusal, is := errors.AsType[*adminapi.StatusError](err)
	return is && (refusal.Status == 0 || refusal.Status >= http.StatusInternalServerError)
}

// checkFlag adds --check, by which a report's exit code says whether all is well.
func checkFlag(command *cobra.Command, into *bool, condition string) {
	command.Flags().BoolVar(into, "check", false, "exit with 3 if "+condition)
	commandLineOnly(command, "check")
}
