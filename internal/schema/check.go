package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// violation is a problem that has not been put into words yet, which is the costly part.
type violation struct {
	path  []string
	cause jsonschema.ErrorKind
}

// Check returns the first problems that the schema finds in a JSON value, sorted by path.
func (d *Document) Check(encoded json.RawMessage) Problems { return d.CheckUpdate(encoded, nil) }

// CheckUpdate is Check for a value that replaces a stored one. A map that stays as it is may exceed its limit.
func (d *Document) CheckUpdate(encoded, stored json.RawMessage) Problems {
	return d.check(encoded, stored, false)
}

// CheckChanges is CheckUpdate, and passes every value that stays as it is stored.
func (d *Document) CheckChanges(encoded, stored json.RawMessage) Problems {
	return d.check(encoded, stored, true)
}

func (d *Document) check(encoded, stored json.RawMessage, onlyChanges bool) Problems {
	var value any
	if err := json.Unmarshal(encoded, &value); err != nil {
		return Problems{{Code: Invalid, Message: "with a number that is too large"}}
	}
	sizes := sizeCheck{stored: sync.OnceValue(func() (decoded any) {
		_ = json.Unmarshal(stored, &decoded) // it stays nil if nothing is stored
		return decoded
	})}
	value = sizes.walk(d.Schema, nil, value)
	found := sizes.repeats
	if failure, ok := errors.AsType[*jsonschema.ValidationError](d.compiled.Validate(value)); ok {
		found = flatten(failure, found)
	}
	if onlyChanges && len(found) > 0 {
		_ = json.Unmarshal(encoded, &value) // again, since the walk has replaced parts of it
		found = slices.DeleteFunc(found, func(v violation) bool { return unchanged(value, sizes.stored(), v.path) })
	}
	// The validator visits keys in no fixed order.
	slices.SortStableFunc(found, func(a, b violation) int { return slices.Compare(a.path, b.path) })

	var problems Problems
	for _, next := range found {
		if problems.Full() {
			break
		}
		d.describe(next, &problems)
	}
	return problems
}

// unchanged reports whether a path leads to a value that the stored document has too. It finds the stored
// entry of a list by its name, if it has one.
func unchanged(value, stored any, path []string) bool {
	for _, step := range path {
		list, isList := stored.([]any)
		value, stored = valueAt(value, []string{step}), valueAt(stored, []string{step})
		if name, named := valueAt(value, []string{"name"}).(string); named && isList {
			i := slices.IndexFunc(list, func(entry any) bool { return valueAt(entry, []string{"name"}) == name })
			stored = valueAt(list, []string{strconv.Itoa(i)})
		}
	}
	return stored != nil && reflect.DeepEqual(value, stored)
}

// flatten appends a violation for each value that a failure is about.
func flatten(failure *jsonschema.ValidationError, found []violation) []violation {
	path := slices.Clip(failure.InstanceLocation)
	var keys []string
	switch cause := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf:
		for _, inner := range failure.Causes {
			found = flatten(inner, found)
		}
	case *kind.AdditionalProperties:
		keys = cause.Properties
	case *kind.Required:
		keys = cause.Missing
	case *kind.InvalidJsonValue:
		found = append(found, violation{path, cause.Value.(tooLarge).limit}) // all else was decoded from JSON
	default:
		found = append(found, violation{path, cause})
	}
	for _, key := range keys {
		found = append(found, violation{append(path, key), failure.ErrorKind})
	}
	return found
}

func (d *Document) describe(found violation, problems *Problems) {
	path := found.path
	switch cause := found.cause.(type) {
	case *kind.AdditionalProperties:
		parent, key := path[:len(path)-1], path[len(path)-1]
		problems.Add(UnknownKey, path, "is not a known key%s", d.lookup(parent).suggestKeys(key))
	case *kind.Required:
		problems.Add(Required, path, "is required")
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
		problems.Add(Invalid, path, "%s", explain(cause, d.lookup(path)))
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

// TypeName returns one of JSON Schema's types in plain words, such as "a list".
func TypeName(jsonType string) string { return typeNames[jsonType] }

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
	case *kind.MaxProperties:
		return fmt.Sprintf("has %d keys; the limit is %d", cause.Got, cause.Want)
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
