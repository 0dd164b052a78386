package catalog

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// Values is parameters by name, each as it was written.
type Values map[string]json.RawMessage

// valuesOf splits a request's parameters, which may be absent.
func valuesOf(parameters json.RawMessage) (Values, error) {
	var values Values
	if len(parameters) > 0 {
		if err := json.Unmarshal(parameters, &values); err != nil {
			return nil, &ParameterError{Message: "parameters must be a JSON object"}
		}
	}
	if values == nil {
		values = Values{}
	}
	return values, nil
}

// set returns the values without those that are null, which stands for the default.
func (v Values) set() Values {
	set := maps.Clone(v)
	maps.DeleteFunc(set, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return set
}

// extensionsDepth is how many levels of keys lie between extensions and a value that is replaced whole.
const extensionsDepth = 2

// merge returns the values with a patch applied. A parameter is replaced whole and null removes it,
// except that extensions merge down to each one's switch and config.
func (v Values) merge(patch Values) Values {
	merged := maps.Clone(v)
	for name, value := range patch {
		depth := 0
		if name == string(model.FieldExtensions) {
			depth = extensionsDepth
		}
		merged.put(name, value, depth)
	}
	return merged
}

func (v Values) put(name string, value json.RawMessage, depth int) {
	var patch, inner Values
	switch {
	case string(value) == "null":
		delete(v, name)
	case depth == 0 || json.Unmarshal(value, &patch) != nil:
		v[name] = value
	default:
		if json.Unmarshal(v[name], &inner) != nil || inner == nil {
			inner = Values{}
		}
		for key, value := range patch {
			inner.put(key, value, depth-1)
		}
		v[name] = encode(inner)
	}
}

// unknownNulls finds misspelt keys among those that are null, which the schema never sees.
func unknownNulls(values Values) (problems schema.Problems) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if string(values[name]) == "null" && !slices.Contains(parameterNames(), name) {
			problems.Add([]string{name}, "is not a known key%s", schema.Alternatives(name, parameterNames()))
		}
	}
	return problems
}

// sameValue compares by value. Absent counts as null, but unlike in SameParameters, [] does not.
func sameValue(a, b json.RawMessage) bool {
	var first, second any
	_, _ = json.Unmarshal(a, &first), json.Unmarshal(b, &second) // what is absent stays nil
	return reflect.DeepEqual(first, second)
}

// encode is json.Marshal for values that came from JSON, and so go back without fail.
func encode[T any](value T) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// SameParameters compares by value. Key order, spelling of numbers, and whether nothing is written
// as null, as [] or {}, or not at all, make no difference.
func SameParameters(a, b json.RawMessage) bool {
	normal := func(parameters json.RawMessage) (value any, ok bool) {
		if len(parameters) > 0 && json.Unmarshal(parameters, &value) != nil {
			return nil, false
		}
		if value = prune(value, empty); empty(value) {
			return nil, true
		}
		return value, true
	}
	first, okA := normal(a)
	second, okB := normal(b)
	return okA && okB && reflect.DeepEqual(first, second)
}

func empty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil
}

// prune removes from decoded JSON, from the leaves up, the keys whose values are void.
func prune(value any, void func(any) bool) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, inner any) bool { return void(prune(inner, void)) })
	case []any:
		for _, inner := range value {
			prune(inner, void)
		}
	}
	return value
}
