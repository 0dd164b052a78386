package expression

import (
	"errors"
	"fmt"
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

var errTooLarge = fmt.Errorf("the expressions give more than %d KiB", MaxOutput>>10)

// omitted is the value of an optional that has none. Its key or entry is left out.
type omitted struct{}

// toJSON converts a result to decoded JSON. It stops at the limit on output, since a cheap expression
// can refer to one long string many times.
func (s *Scope) toJSON(value ref.Val) (any, error) {
	const perValue = 4
	s.output += perValue
	if text, isText := value.(types.String); isText {
		s.output += len(text)
	}
	if s.output > MaxOutput {
		return nil, errTooLarge
	}
	switch value := value.(type) {
	case types.Null:
		return nil, nil
	case types.String, types.Bool, types.Int:
		return value.Value(), nil
	case types.Double:
		return number(float64(value))
	case *types.Optional:
		if !value.HasValue() {
			return omitted{}, nil
		}
		return s.toJSON(value.GetValue())
	case traits.Mapper:
		return s.objectToJSON(value)
	case traits.Lister:
		return s.listToJSON(value)
	}
	return nil, fmt.Errorf("a %s cannot be written to a Shoot; convert it with string(…) or int(…)", value.Type().TypeName())
}

// number returns a whole number as an int64, which is how JSON is decoded everywhere else.
func number(value float64) (any, error) {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return nil, errors.New("the result is not a finite number")
	case value == math.Trunc(value) && math.Abs(value) < math.MaxInt64:
		return int64(value), nil
	}
	return value, nil
}

func (s *Scope) objectToJSON(value traits.Mapper) (any, error) {
	object := map[string]any{}
	for keys := value.Iterator(); keys.HasNext() == types.True; {
		key, isText := keys.Next().(types.String)
		if !isText {
			return nil, errors.New("the keys of a map must be strings")
		}
		s.output += len(key)
		inner, err := s.toJSON(value.Get(key))
		if err != nil {
			return nil, err
		}
		if _, omit := inner.(omitted); !omit {
			object[string(key)] = inner
		}
	}
	return object, nil
}

func (s *Scope) listToJSON(value traits.Lister) (any, error) {
	list := []any{}
	for entries := value.Iterator(); entries.HasNext() == types.True; {
		entry, err := s.toJSON(entries.Next())
		if err != nil {
			return nil, err
		}
		if _, omit := entry.(omitted); !omit {
			list = append(list, entry)
		}
	}
	return list, nil
}
