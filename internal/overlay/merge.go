// Package overlay applies a plan's patches to decoded JSON, and tracks which values they set.
//
// Maps merge, and null removes a key. A list merges by name or by type if each of its entries in the patch
// has a different one. Any other value replaces what was there.
package overlay

import (
	"fmt"
	"maps"
	"slices"
)

// Object is a decoded JSON object. Its values are Object, []any, string, int64, float64, bool or nil.
type Object = map[string]any

// Merge returns target with a patch applied. It may change target, and shares nothing with patch.
// A result of nil means that the value is removed.
func Merge(target, patch any) any {
	switch patch := patch.(type) {
	case Object:
		object, isObject := target.(Object)
		if !isObject {
			object = Object{}
		}
		for field, value := range patch {
			step := Step{Field: field}
			step.put(object, Merge(object[field], value))
		}
		if len(object) == 0 && len(patch) > 0 {
			return nil // the patch has removed its last key
		}
		return object
	case []any:
		steps := entrySteps(patch)
		if steps == nil {
			return Clone(patch)
		}
		for i, step := range steps {
			target = step.put(target, Merge(step.get(target), patch[i]))
		}
		return target
	}
	return patch
}

// entrySteps returns the step to each entry of a list that merges, or nil for a list that is replaced whole.
func entrySteps(list []any) []Step {
	for _, key := range []string{"name", "type"} {
		var steps []Step
		for _, entry := range list {
			step := Step{Key: key, Value: keyOf(entry, key)}
			if step.Value == "" || slices.Contains(steps, step) {
				break
			}
			steps = append(steps, step)
		}
		if len(steps) == len(list) {
			return steps
		}
	}
	return nil
}

// keyOf returns an entry's name or type as text, or "". Azure's zones have numbers for names.
func keyOf(entry any, key string) string {
	object, _ := entry.(Object)
	if object[key] == nil {
		return ""
	}
	return fmt.Sprint(object[key])
}

// Clone returns a deep copy.
func Clone(value any) any {
	switch value := value.(type) {
	case Object:
		object := maps.Clone(value)
		for field, inner := range object {
			object[field] = Clone(inner)
		}
		return object
	case []any:
		list := slices.Clone(value)
		for i, entry := range list {
			list[i] = Clone(entry)
		}
		return list
	}
	return value
}

// Contains reports whether live has everything that wanted has. Its objects may have more keys, which is how
// defaults and webhooks show. Lists must have the same length and order.
func Contains(live, wanted any) bool {
	switch wanted := wanted.(type) {
	case Object:
		object, isObject := live.(Object)
		for field, value := range wanted {
			if !Contains(object[field], value) {
				return false
			}
		}
		return isObject
	case []any:
		list, _ := live.([]any)
		return slices.EqualFunc(list, wanted, Contains)
	}
	return live == wanted
}
