package expression

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-broker/trellis/internal/schema"
)

// Template is a JSON object whose strings may have expressions in them.
type Template struct {
	// root has a *Text in place of each such string.
	root map[string]any
	// Constant is true if it has none.
	Constant bool
}

// ParseTemplate compiles the expressions in a decoded JSON object.
func ParseTemplate(document map[string]any) (*Template, schema.Problems) {
	t := &Template{Constant: true}
	root, problems := transform(document, func(path []string, value any) (any, error) {
		if slices.ContainsFunc(path, func(key string) bool { return strings.Contains(key, "${") }) {
			return nil, errors.New("has ${ in a key; only a value can be an expression, and that may give a whole map")
		}
		source, isText := value.(string)
		if !isText {
			return value, nil
		}
		text, err := parseText(source)
		if err != nil {
			return nil, err
		}
		if len(text.expressions) == 0 {
			return text.String(), nil
		}
		t.Constant = false
		return text, nil
	})
	t.root = root
	return t, problems
}

// Evaluate returns the object with each expression's value in its place.
func (t *Template) Evaluate(scope *Scope) (map[string]any, schema.Problems) {
	failed := false
	return t.Replace(func(text *Text) (any, error) {
		if failed {
			return nil, nil // the limits may be used up already
		}
		value, err := text.evaluate(scope)
		failed = err != nil
		return value, err
	})
}

// Replace returns a copy of the object in which each string with expressions is replaced.
func (t *Template) Replace(replacement func(*Text) (any, error)) (map[string]any, schema.Problems) {
	return transform(t.root, func(_ []string, value any) (any, error) {
		if text, is := value.(*Text); is {
			return replacement(text)
		}
		return value, nil
	})
}

// transform returns a copy of an object with change applied to each value that is no object or list.
func transform(
	root map[string]any, change func(path []string, value any) (any, error),
) (_ map[string]any, problems schema.Problems) {
	var walk func(path []string, value any) any
	walk = func(path []string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			object := make(map[string]any, len(value))
			for _, key := range slices.Sorted(maps.Keys(value)) {
				object[key] = walk(append(path, key), value[key])
			}
			maps.DeleteFunc(object, func(_ string, inner any) bool { return isOmitted(inner) })
			if len(object) == 0 && len(value) > 0 && len(path) > 0 {
				return omitted{}
			}
			return object
		case []any:
			list := make([]any, len(value))
			for i, entry := range value {
				list[i] = walk(append(path, strconv.Itoa(i)), entry)
			}
			list = slices.DeleteFunc(list, isOmitted)
			if len(list) == 0 && len(value) > 0 {
				return omitted{}
			}
			return list
		}
		changed, err := change(path, value)
		if err != nil {
			problems.Add(schema.Invalid, slices.Clone(path), "%v", err)
		}
		return changed
	}
	changed := walk(nil, root).(map[string]any)
	return changed, problems
}

func isOmitted(value any) bool {
	_, is := value.(omitted)
	return is
}
