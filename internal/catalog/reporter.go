package catalog

import (
	"slices"

	"github.com/trellis-broker/trellis/internal/schema"
)

// reporter adds problems at one path in the catalog file.
type reporter struct {
	problems *schema.Problems
	path     fieldPath
}

func (r reporter) key(keys ...string) reporter {
	return reporter{r.problems, slices.Concat(r.path, keys)}
}

func (r reporter) index(i int) reporter { return reporter{r.problems, r.path.index(i)} }

func (r reporter) add(code schema.Code, format string, args ...any) {
	r.problems.Add(code, r.path, format, args...)
}

// addAll adds problems whose paths start here.
func (r reporter) addAll(problems schema.Problems) {
	for _, problem := range problems {
		r.key(problem.Path...).add(problem.Code, "%s", problem.Message)
	}
}

func (r reporter) checkOneOf(value string, allowed []string) {
	if !slices.Contains(allowed, value) && !r.problems.Full() {
		r.add(schema.NotSupported, "%s is not known%s", schema.Quote(value), schema.Alternatives(value, allowed))
	}
}

// checkUnique reports a value that is in seen already, and adds it to seen.
func (r reporter) checkUnique(seen map[string]bool, value string) {
	if seen[value] {
		r.add(schema.Duplicate, "%s is used twice", schema.Quote(value))
	}
	seen[value] = true
}

func (r reporter) checkNoDuplicates(list []string) {
	seen := map[string]bool{}
	for i, value := range list {
		r.index(i).checkUnique(seen, value)
	}
}
