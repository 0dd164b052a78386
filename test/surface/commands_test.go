package surface

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	flagLine     = regexp.MustCompile(`(?m)^ {2}(?:(-\w), | {4})(--[\w-]+)(.*)$`)
	commandLine  = regexp.MustCompile(`(?m)^ {2}([\w-]+)`)
	variableName = regexp.MustCompile(`TRELLIS_[A-Z0-9_]+`)
	// commandLineOnly matches the usage of a flag that is never read from a variable.
	commandLineOnly = regexp.MustCompile(` \*( \(default .*\))?$`)
)

func TestCommandsFlagsAndVariables(t *testing.T) {
	t.Parallel()
	var found commandTree
	found.visit(t)
	checkRecord(t, "commands", found.commands)

	// The help only says that flags have variables, so see one being read.
	require.Contains(t, serveError(t, []string{"TRELLIS_GARDEN_QPS=many"}), "TRELLIS_GARDEN_QPS")
	checkRecord(t, "variables", append(found.variables, secretVariables(t)...))
}

// commandTree holds what the help of all commands shows.
type commandTree struct{ commands, variables []string }

func (c *commandTree) visit(t *testing.T, path ...string) {
	output, err := trellis(t.Context(), t, nil, slices.Concat(path, []string{"--help"})...).CombinedOutput()
	require.NoError(t, err, string(output))
	help := string(output)
	command := strings.Join(append([]string{"trellis"}, path...), " ")
	c.commands = append(c.commands, command)

	for alias := range strings.FieldsSeq(strings.ReplaceAll(section(help, "Aliases"), ",", " ")) {
		c.commands = append(c.commands, command+" alias "+alias)
	}
	for _, match := range flagLine.FindAllStringSubmatch(section(help, "Flags")+"\n"+section(help, "Global Flags"), -1) {
		short, long, usage := match[1], match[2], match[3]
		c.commands = append(c.commands, command+" "+long)
		if short != "" {
			c.commands = append(c.commands, command+" "+long+" "+short)
		}
		if long != "--help" && !commandLineOnly.MatchString(usage) {
			variable := "TRELLIS_" + strings.ToUpper(strings.ReplaceAll(long[2:], "-", "_"))
			c.variables = append(c.variables, variable+" "+command)
		}
	}
	for _, child := range subcommands(help) {
		c.visit(t, slices.Concat(path, []string{child})...)
	}
}

// section returns the lines under a heading of a command's help.
func section(help, heading string) string {
	_, rest, _ := strings.Cut(help, "\n"+heading+":\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return lines
}

// subcommands reads the lists between "Usage" and "Flags", whatever groups they are in.
func subcommands(help string) []string {
	_, rest, _ := strings.Cut(help, "Usage:\n")
	var names []string
	for _, block := range strings.Split(rest, "\n\n")[1:] {
		heading, lines, _ := strings.Cut(block, "\n")
		otherSections := []string{"Aliases:", "Examples:", "Flags:", "Global Flags:"}
		if slices.Contains(otherSections, heading) || strings.HasPrefix(heading, " ") {
			continue
		}
		for _, match := range commandLine.FindAllStringSubmatch(lines, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// secretVariables returns the variables that may name a file. It tries those that the manual or the
// record mentions, and keeps each one that `serve` is seen to read.
func secretVariables(t *testing.T) []string {
	pages, err := findFiles(".md", "docs")
	require.NoError(t, err)
	var candidates []string
	for _, path := range append(pages, string(recordOf("variables"))) {
		text, err := os.ReadFile(path)
		if *addNames && os.IsNotExist(err) {
			continue
		}
		require.NoError(t, err)
		for _, name := range variableName.FindAllString(string(text), -1) {
			base, isFile := strings.CutSuffix(name, "_FILE")
			if isFile || *addNames {
				candidates = append(candidates, base)
			}
		}
	}

	file := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(file, []byte("value"), 0o600))
	var names []string
	for _, name := range sortedSet(candidates) {
		// Setting both forms is an error that names them, which shows that both are read.
		fromFile := name + "_FILE"
		if strings.Contains(serveError(t, []string{name + "=value", fromFile + "=" + file}), fromFile) {
			names = append(names, name, fromFile)
		}
	}
	return names
}
