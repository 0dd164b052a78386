package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
)

// Values is parameters by name, each as it was written.
type Values map[string]json.RawMessage

// maxParameters is the most bytes that a request's parameters may have in the form in which they are stored.
const maxParameters = 64 << 10

// parseRequested is parseValues for a request. Stored parameters may be larger than it allows.
func parseRequested(parameters json.RawMessage) (Values, error) {
	// Marshal drops white space and escapes as storage does. It fails on what parseValues will refuse.
	if compact, err := json.Marshal(parameters); err == nil {
		parameters = compact
	}
	if len(parameters) > maxParameters {
		message := fmt.Sprintf("the parameters are %d bytes of JSON; the limit is %d", len(parameters), maxParameters)
		return nil, &ParameterError{Code: InvalidParameters, Message: message}
	}
	return parseValues(parameters)
}

// parseValues splits parameters, which may be absent.
func parseValues(parameters json.RawMessage) (Values, error) {
	var values Values
	if len(parameters) > 0 {
		if err := json.Unmarshal(parameters, &values); err != nil {
			return nil, &ParameterError{Code: InvalidParameters, Message: "parameters must be a JSON object"}
		}
	}
	if values == nil {
		values = Values{}
	}
	return values, nil
}

// keysOf splits a JSON object. It returns nil for any other value, and leaves that to the schema to reject.
func keysOf(encoded json.RawMessage) (values Values) {
	_ = json.Unmarshal(encoded, &values)
	return values
}

func isNull(value json.RawMessage) bool   { return string(value) == "null" }
func isObject(value json.RawMessage) bool { return len(value) > 0 && value[0] == '{' }

// firstValue returns the first value that is set, or nil.
func firstValue(values ...json.RawMessage) json.RawMessage {
	for _, value := range values {
		if len(value) > 0 {
			return value
		}
	}
	return nil
}

// set stores a value or, for nil, removes it.
func (v Values) set(name string, value json.RawMessage) {
	v[name] = value
	if value == nil {
		delete(v, name)
	}
}

// withoutNulls drops the parameters that are null, which stands for the default.
func (v Values) withoutNulls() Values {
	values := maps.Clone(v)
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return isNull(value) })
	return values
}

// onlyNulls returns what withoutNulls drops.
func (v Values) onlyNulls() Values {
	values := maps.Clone(v)
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return !isNull(value) })
	return values
}

// has reports whether there is a value at a path of keys.
func (v Values) has(path fieldPath) bool {
	if len(path) == 1 {
		return v[path[0]] != nil
	}
	return keysOf(v[path[0]]).has(path[1:])
}

// merge returns the values with a patch applied. Null removes a parameter. Any other value replaces it,
// or merges into it as deep as its mergeDepth says.
func (v Values) merge(patch Values) Values {
	merged := maps.Clone(v)
	for name, value := range patch {
		merged.mergeKey(name, value, builtin.lookup(name).keyDepth())
	}
	return merged
}

func (v Values) mergeKey(key string, patch json.RawMessage, depth int) {
	switch {
	case isNull(patch):
		delete(v, key)
	case depth == 0 || !isObject(patch):
		v[key] = patch
	default:
		inner := Values{}
		maps.Copy(inner, keysOf(v[key]))
		for innerKey, innerPatch := range keysOf(patch) {
			inner.mergeKey(innerKey, innerPatch, depth-1)
		}
		v[key] = encode(inner)
	}
}

// sameValue compares JSON by value. An absent value equals null. Unlike in SameParameters, [] does not.
func sameValue(a, b json.RawMessage) bool {
	var first, second any
	// An absent value fails to decode, and stays nil.
	_ = json.Unmarshal(a, &first)
	_ = json.Unmarshal(b, &second)
	return reflect.DeepEqual(first, second)
}

// encode is json.Marshal for values that were decoded from JSON, which cannot fail.
func encode[T any](value T) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// SameParameters compares parameters by value. It ignores the order of keys and the spelling of numbers,
// and treats null, [], {} and an absent key as equal.
func SameParameters(a, b json.RawMessage) bool {
	normalize := func(parameters json.RawMessage) (value any, ok bool) {
		if len(parameters) > 0 && json.Unmarshal(parameters, &value) != nil {
			return nil, false
		}
		value = prune(value)
		if isEmpty(value) {
			return nil, true
		}
		return value, true
	}
	first, okA := normalize(a)
	second, okB := normalize(b)
	return okA && okB && reflect.DeepEqual(first, second)
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil
}

// prune deletes from decoded JSON each key whose value is empty. It works from the leaves up.
func prune(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, inner any) bool { return isEmpty(prune(inner)) })
	case []any:
		for _, inner := range value {
			prune(inner)
		}
	}
	return value
}
