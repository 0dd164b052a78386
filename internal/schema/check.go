package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Check returns every problem that the schema finds in a JSON value, sorted by path.
func (d *Document) Check(encoded json.RawMessage) Problems {
	var value any
	if err := json.Unmarshal(encoded, &value); err != nil {
		return Problems{{Code: Invalid, Message: "with a number that is too large"}}
	}
	var problems Problems
	err := d.compiled.Validate(value)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		d.collect(failure, &problems)
	}
	// The validator visits keys in no fixed order.
	slices.SortStableFunc(problems, func(a, b Problem) int { return slices.Compare(a.Path, b.Path) })
	return problems
}

func (d *Document) collect(failure *jsonschema.ValidationError, problems *Problems) {
	path := failure.InstanceLocation
	described := d.lookup(path)
	switch cause := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf:
		for _, inner := range failure.Causes {
			d.collect(inner, problems)
		}
	case *kind.AdditionalProperties:
		for _, key := range cause.Properties {
			problems.Add(UnknownKey, append(slices.Clone(path), key), "is not a known key%s", described.suggestKeys(key))
		}
	case *kind.Required:
		for _, key := range cause.Missing {
			problems.Add(Required, append(slices.Clone(path), key), "is required")
		}
	case *kind.Enum:
		allowed := make([]string, len(cause.Want))
		for i, value := range cause.Want {
			allowed[i] = fmt.Sprint(value)
		}
		problems.AddNotOffered(path, fmt.Sprint(cause.Got), "", allowed)
	case *kind.UniqueItems:
		first, second := cause.Duplicates[0], cause.Duplicates[1]
		problems.Add(Duplicate, path, "entries %d and %d are the same; give each once", first, second)
	default:
		problems.Add(Invalid, path, "%s", explain(cause, described))
	}
}

func (s *Schema) suggestKeys(unknown string) string {
	if s == nil || s.Properties == nil {
		return ""
	}
	return Alternatives(unknown, s.Order)
}

var typeNames = map[string]string{
	"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "an object", "null": "null",
}

func explain(cause jsonschema.ErrorKind, described *Schema) string {
	switch cause := cause.(type) {
	case *kind.Type:
		return wrongType(cause)
	case *kind.Minimum, *kind.Maximum:
		if described != nil && described.Minimum != nil && described.Maximum != nil {
			return fmt.Sprintf("must be from %d to %d", *described.Minimum, *described.Maximum)
		}
	case *kind.MinLength:
		if cause.Want == 1 {
			return "must not be empty"
		}
	case *kind.MinItems:
		if cause.Want == 1 {
			return "must not be empty"
		}
		return fmt.Sprintf("must have at least %d entries", cause.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("has %d characters; the limit is %d", cause.Got, cause.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("has %d entries; the limit is %d", cause.Got, cause.Want)
	case *kind.Pattern:
		if described != nil && described.PatternHint != "" {
			return Quote(cause.Got) + " must be " + described.PatternHint
		}
	}
	return cause.LocalizedString(message.NewPrinter(language.English))
}

func wrongType(cause *kind.Type) string {
	wanted := make([]string, len(cause.Want))
	for i, name := range cause.Want {
		wanted[i] = typeNames[name]
	}
	text := "must be " + strings.Join(wanted, " or ")
	want := cause.Want[0]
	switch {
	case want == "integer" && cause.Got == "number":
		return text
	case want == "string" && (cause.Got == "number" || cause.Got == "boolean"):
		return text + "; put it in quotes"
	case cause.Got == "string" && want != "array" && want != "object":
		return text + ", without quotes"
	default:
		return text + ", not " + typeNames[cause.Got]
	}
}
