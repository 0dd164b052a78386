package reference

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The help marks flags that have no variable, and explains the mark in a note.
const (
	commandLineOnlyMark = " *"
	commandLineOnlyNote = "A flag marked *"
)

// addFlags adds a table of the command's flags, including inherited ones.
func addFlags(p *page, command *cobra.Command) {
	var rows [][]string
	addRow := func(flag *pflag.Flag) {
		if !flag.Hidden {
			rows = append(rows, flagRow(flag))
		}
	}
	command.LocalFlags().VisitAll(addRow)
	command.InheritedFlags().VisitAll(addRow)
	p.addTable([]string{"Flag", "Variable", "Default", "Description"}, rows)
}

func flagRow(flag *pflag.Flag) []string {
	valueName, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + valueName)
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}

	variable := "TRELLIS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	usage, commandLineOnly := strings.CutSuffix(usage, commandLineOnlyMark)
	if commandLineOnly {
		variable = ""
	}
	return []string{code(name), code(variable), code(defaultOf(flag)), usage}
}

// defaultOf returns the flag's default, or "" if the flag is off or empty by default.
func defaultOf(flag *pflag.Flag) string {
	if slices.Contains([]string{"false", "0", "0s"}, flag.DefValue) {
		return ""
	}
	if strings.HasPrefix(flag.DefValue, "[") && strings.HasSuffix(flag.DefValue, "]") {
		return strings.Trim(flag.DefValue, "[]")
	}
	return flag.DefValue
}
