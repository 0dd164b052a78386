package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// pasteMistakes are left behind by editors and by pasting. The YAML parser fails on them without naming the cause.
var pasteMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab; YAML needs spaces"},
	{regexp.MustCompile(`\x{a0}`), "has a no-break space; use a plain one"},
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^[ \t]*/[/*]`), "is not a comment here; a comment begins with #"},
}

// syntaxError formats the YAML parser's errors as name:line: cause, and adds advice on common mistakes.
func syntaxError(name string, text []byte, err error) error {
	causes := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	typeError, parsed := errors.AsType[*yaml.TypeError](err)
	if parsed {
		causes = typeError.Errors[:min(len(typeError.Errors), schema.MaxProblems)]
	}
	var lines []error
	for _, cause := range causes {
		place, numbered := strings.CutPrefix(model.Shorten(cause, model.MaxDetail), "line ")
		if !numbered {
			place = " " + place
		}
		lines = append(lines, fmt.Errorf("%s:%s", name, place))
	}
	for _, mistake := range pasteMistakes {
		found := mistake.pattern.FindIndex(text)
		if found != nil && !parsed {
			line := 1 + bytes.Count(text[:found[0]], []byte("\n"))
			lines = append(lines, fmt.Errorf("%s:%d: %s", name, line, mistake.advice))
		}
	}
	return errors.Join(lines...)
}
