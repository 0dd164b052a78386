package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trellis-broker/trellis/internal/osbclient"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/smallfile"
)

func clientCommand() *cobra.Command {
	return group("client", "Call a broker the way a platform does",
		clientCatalogCommand(), provisionCommand(), updateCommand(), statusCommand(), fetchCommand(), deprovisionCommand(),
		bindCommand(), fetchBindingCommand(), bindingStatusCommand(), unbindCommand())
}

// osbCommand returns a command that calls the OSB API.
func osbCommand(use, short string, args int, run func(*cobra.Command, osbclient.Client, []string) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: exactly(args)}
	command.Flags().String("broker-url", "http://127.0.0.1:8080",
		"URL of the broker, with /oauth/REGION for a platform region")
	command.RunE = func(command *cobra.Command, args []string) error {
		client, err := osbClient(command)
		if err != nil {
			return err
		}
		return run(command, client, args)
	}
	return command
}

func osbClient(command *cobra.Command) (osbclient.Client, error) {
	secrets, err := clientSecrets()
	if err == nil && (secrets.Username == "" || secrets.Password == "") {
		err = errors.New("TRELLIS_BROKER_USERNAME or TRELLIS_BROKER_PASSWORD is not set; set both as for the broker")
	}
	url := command.Flag("broker-url").Value.String()
	return osbclient.Client{URL: url, Username: secrets.Username, Password: secrets.Password, HTTP: http.DefaultClient}, err
}

func clientCatalogCommand() *cobra.Command {
	var format *string
	command := osbCommand("catalog", "List the broker's plans", 0,
		func(command *cobra.Command, client osbclient.Client, _ []string) error {
			document, plans, err := client.Catalog(command.Context())
			if err != nil {
				return err
			}
			return show(command.OutOrStdout(), *format, document, func(t table) {
				t.row("SERVICE", "PLAN", "DESCRIPTION")
				for _, plan := range plans {
					t.row(plan.ServiceName, plan.Name, plan.Description)
				}
			})
		})
	format = outputFlag(command)
	return command
}

// jsonObject is a flag that takes JSON, or like cf's -c the name of a file that holds it.
type jsonObject struct{ value *json.RawMessage }

func (jsonObject) Type() string     { return "JSON|FILE" }
func (j jsonObject) String() string { return string(*j.value) }

func (j jsonObject) Set(text string) (err error) {
	content := []byte(text)
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		content, err = smallfile.ReadText(strings.TrimPrefix(text, "@"))
		if err != nil {
			return fmt.Errorf("it is neither a JSON object nor a file: %w", err)
		}
	}
	if err := schema.CheckJSON(content, 100); err != nil {
		return fmt.Errorf("it %w", err)
	}
	*j.value = content
	return nil
}

func parametersFlag(command *cobra.Command, into *json.RawMessage) {
	command.Flags().VarP(jsonObject{into}, "parameters", "c", "parameters, as JSON or the name of a file")
}
