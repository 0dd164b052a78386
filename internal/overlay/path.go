package overlay

import (
	"slices"
	"strconv"
	"strings"
)

// Step leads to an object's Field, or to the entry of a list whose Key has a Value.
type Step struct{ Field, Key, Value string }

// Path leads to a value in a document.
type Path []Step

// Fields returns the path through the named fields.
func Fields(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i].Field = name
	}
	return path
}

// String returns a path such as spec.provider.workers[cpu-worker-0].maximum.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.Key != "":
			text.WriteString("[" + step.Value + "]")
		case i > 0:
			text.WriteString("." + step.Field)
		default:
			text.WriteString(step.Field)
		}
	}
	return text.String()
}

// HasPrefix reports whether the path leads to or through another.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// Get returns the value at the path, or nil.
func (p Path) Get(document any) any {
	for _, step := range p {
		document = step.get(document)
	}
	return document
}

// Nest returns the patch that sets the value at the path, or removes it for nil.
func (p Path) Nest(value any) any {
	for _, step := range slices.Backward(p) {
		if step.Key == "" {
			value = Object{step.Field: value}
			continue
		}
		entry := value.(Object) // a path never ends at an entry
		entry[step.Key] = step.Value
		if number, err := strconv.ParseInt(step.Value, 10, 64); err == nil {
			entry[step.Key] = number
		}
		value = []any{entry}
	}
	return value
}

// Copy makes the value at the path in to the same as in from, and returns to, which it may change.
// If to lacks a parent of the value, it gets the whole parent. If from lacks the value, it is removed,
// with each parent that from lacks too and that has nothing else in it.
func (p Path) Copy(to, from any) any {
	if len(p) == 0 {
		return Clone(from)
	}
	step := p[0]
	if !step.fits(to) {
		if p.Get(from) == nil {
			return to
		}
		return Clone(from)
	}
	removesEntry := len(p) == 2 && step.Key != "" && p[1].Field == step.Key && step.get(from) == nil
	if removesEntry {
		return step.put(to, nil)
	}
	inner := p[1:].Copy(step.get(to), step.get(from))
	if step.get(from) == nil && isBlank(inner) {
		inner = nil
	}
	return step.put(to, inner)
}

// isBlank reports whether a value is empty. Go's types fill a required string that is not set with "".
func isBlank(value any) bool {
	switch value := value.(type) {
	case Object:
		for _, inner := range value {
			if !isBlank(inner) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// fits reports whether parent is the kind of value that the step leads into.
func (s Step) fits(parent any) bool {
	_, isObject := parent.(Object)
	_, isList := parent.([]any)
	return s.Key == "" && isObject || s.Key != "" && isList
}

func (s Step) index(list []any) int {
	return slices.IndexFunc(list, func(entry any) bool { return keyOf(entry, s.Key) == s.Value })
}

func (s Step) get(parent any) any {
	if s.Key == "" {
		object, _ := parent.(Object)
		return object[s.Field]
	}
	list, _ := parent.([]any)
	if i := s.index(list); i >= 0 {
		return list[i]
	}
	return nil
}

// put sets or, for nil, removes the value that the step leads to, and returns the parent.
// For a field, the parent must be an object.
func (s Step) put(parent, value any) any {
	if s.Key == "" {
		object := parent.(Object)
		object[s.Field] = value
		if value == nil {
			delete(object, s.Field)
		}
		return object
	}
	list, _ := parent.([]any)
	i := s.index(list)
	switch {
	case i >= 0 && value == nil:
		return slices.Delete(list, i, i+1)
	case i >= 0:
		list[i] = value
	case value != nil:
		return append(list, value)
	}
	return list
}
