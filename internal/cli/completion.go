package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/osbclient"
)

// completionTimeout is how long a shell waits for the broker.
const completionTimeout = 2 * time.Second

// shellWord matches a word without characters that are special to a shell, a terminal or cobra.
var shellWord = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]*$`)

// candidate is a word to complete to, and what a shell may show beside it.
type candidate struct{ word, description string }

// matchCandidates returns the candidates that begin with what has been typed. Ids are untrusted
// input, so it leaves out any that is not a shellWord.
func matchCandidates(candidates []candidate, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var completions []cobra.Completion
	offered := map[string]bool{}
	for _, c := range candidates {
		if strings.HasPrefix(c.word, typed) && shellWord.MatchString(c.word) && !offered[c.word] {
			offered[c.word] = true
			completions = append(completions, joined("\t", c.word, plain(c.description)))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}

func completeWords(words []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completeFromBroker asks a broker for candidates. A completion cannot report errors, so it ignores them.
func completeFromBroker[C any](
	connect func(*cobra.Command) (C, error), ask func(context.Context, C) []candidate,
) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		_ = flagsFromEnvironment(command.Flags()) // cobra runs no hook of the command that it completes
		client, err := connect(command)
		if err != nil {
			return matchCandidates(nil, typed)
		}
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		return matchCandidates(ask(ctx, client), typed)
	}
}

// firstArgument completes a command's one argument.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return matchCandidates(nil, typed)
		}
		return complete(command, args, typed)
	}
}

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
}

// completeChoices completes each flag that takes one of a few words.
func completeChoices(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if c, is := flag.Value.(choice); is {
			completeFlag(command, flag.Name, completeWords(c.allowed))
		}
	})
}

// completeFromRuntimes offers one candidate for each runtime.
func completeFromRuntimes(pick func(adminapi.Runtime) candidate) cobra.CompletionFunc {
	return completeFromBroker(adminClient, func(ctx context.Context, client adminapi.Client) (candidates []candidate) {
		runtimes, _ := client.AllRuntimes(ctx, adminapi.RuntimesParams{})
		for _, runtime := range runtimes {
			candidates = append(candidates, pick(runtime))
		}
		return candidates
	})
}

// shellSafeID returns the instance id if it is safe to paste into a shell, and otherwise the runtime id.
func shellSafeID(instanceID, runtimeID string) string {
	if shellWord.MatchString(instanceID) {
		return instanceID
	}
	return runtimeID
}

var runtimeIDs = completeFromRuntimes(func(r adminapi.Runtime) candidate {
	return candidate{shellSafeID(r.InstanceID, r.RuntimeID), r.Plan + ", " + string(r.State)}
})

var tenantsInUse = completeFromRuntimes(func(r adminapi.Runtime) candidate { return candidate{word: r.Tenant.Account} })

// completeFromFleet completes to the values that the fleet is counted by.
func completeFromFleet(pick func(adminapi.FleetSummary) []adminapi.Count) cobra.CompletionFunc {
	return completeFromBroker(adminClient, func(ctx context.Context, client adminapi.Client) (candidates []candidate) {
		fleet, _ := client.Fleet(ctx)
		for _, count := range pick(fleet) {
			candidates = append(candidates, candidate{count.Name, counted(count.Runtimes, "runtime")})
		}
		return candidates
	})
}

var plansInUse = completeFromFleet(func(f adminapi.FleetSummary) []adminapi.Count { return f.Plans })

var brokerPlans = completeFromBroker(osbClient,
	func(ctx context.Context, client osbclient.Client) (candidates []candidate) {
		_, plans, _ := client.Catalog(ctx)
		for _, plan := range plans {
			candidates = append(candidates, candidate{plan.Name, plan.Description})
		}
		return candidates
	})

// operationIDs completes to the newest operations that a command can act on.
func operationIDs(applies func(adminapi.Operation) bool) cobra.CompletionFunc {
	return completeFromBroker(adminClient, func(ctx context.Context, client adminapi.Client) (candidates []candidate) {
		page, _ := client.Operations(ctx, adminapi.OperationsParams{Limit: adminapi.MaxPageSize})
		for _, op := range page.Operations {
			if applies(op) {
				description := fmt.Sprintf("%s of %s, %s", op.Kind, shellSafeID(op.InstanceID, op.RuntimeID), op.State)
				candidates = append(candidates, candidate{op.ID, description})
			}
		}
		return candidates
	})
}
