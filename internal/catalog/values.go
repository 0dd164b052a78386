package catalog

import (
	"encoding/json"
	"maps"
	"reflect"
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
