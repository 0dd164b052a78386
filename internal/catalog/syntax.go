package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// slips are left behind by editors and by pasting. The YAML reader stumbles over them without naming them.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab; YAML needs spaces"},
	{regexp.MustCompile(`\x{a0}`), "has a no-break space; use a plain one"},
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^[ \t]*/[/*]`), "is not a comment here; a comment begins with #"},
}

// syntaxError puts the YAML reader's complaints in the form of all the others.
func syntaxError(name string, text []byte, err error) error {
	causes := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	if several, is := errors.AsType[*yaml.TypeError](err); is {
		causes = several.Errors
	}
	var lines []error
	for _, cause := range causes {
		place, numbered := strings.CutPrefix(cause, "line ")
		if !numbered {
			place = " " + cause
		}
		lines = append(lines, fmt.Errorf("%s:%s", name, place))
	}
	for _, slip := range slips {
		if found := slip.pattern.FindIndex(text); found != nil && !errors.As(err, new(*yaml.TypeError)) {
			lines = append(lines, fmt.Errorf("%s:%d: %s", name, 1+bytes.Count(text[:found[0]], []byte("\n")), slip.advice))
		}
	}
	return errors.Join(lines...)
}
