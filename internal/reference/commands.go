package reference

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
)

func commandsPage(root, serve *cobra.Command) string {
	p := newPage("Commands", "the help texts in internal/cli")
	addHelp(p, root)
	p.add("[Command line](../operating/command-line.md) covers tokens, scripting and watching.")

	var overview [][]string
	for _, command := range root.Commands() {
		overview = append(overview, []string{linkTo("", command.CommandPath()), command.Short})
	}
	p.addTable([]string{"Command", "Purpose"}, overview)

	for _, command := range root.Commands() {
		if command == serve {
			p.add("## " + serve.CommandPath())
			p.add(serve.Short + ". [Settings](settings.md) lists its flags and variables.")
			continue
		}
		addCommand(p, command, "##")
	}
	return p.String()
}

// addCommand adds a section for the command, and a subsection for each command below it.
func addCommand(p *page, command *cobra.Command, headingMark string) {
	if command.Hidden {
		return
	}
	p.add(headingMark + " " + command.CommandPath())
	if !command.HasSubCommands() {
		p.addCode("text", command.UseLine())
	}
	addHelp(p, command)
	addFlags(p, command)
	for _, child := range command.Commands() {
		addCommand(p, child, headingMark+"#")
	}
}

// addHelp adds the command's description and examples. Indented paragraphs keep their layout.
func addHelp(p *page, command *cobra.Command) {
	for paragraph := range strings.SplitSeq(cmp.Or(command.Long, command.Short+"."), "\n\n") {
		switch {
		case strings.HasPrefix(paragraph, commandLineOnlyNote):
			// The table of flags has a column for this.
		case strings.HasPrefix(paragraph, "  "):
			p.addCode("text", paragraph)
		default:
			p.add(paragraph)
		}
	}
	if command.Example != "" {
		p.addCode("sh", strings.ReplaceAll(strings.TrimSpace(command.Example), "\n  ", "\n"))
	}
}

func settingsPage(serve *cobra.Command) string {
	p := newPage("Settings", "the help of `trellis serve`")
	p.addCode("sh", "trellis serve --database-url postgres://… --catalog catalog.yaml \\\n"+
		"  --garden-kubeconfig garden.yaml --project shop")
	addHelp(p, serve)
	p.add("## Flags")
	p.add("A flag overrides its variable. A missing or wrong setting stops the broker with a message that names it.")
	addFlags(p, serve)
	return p.String()
}
