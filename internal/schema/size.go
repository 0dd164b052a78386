package schema

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// sizeCheck checks the sizes of lists, maps and strings before the validator runs, because the validator goes on
// into a value that is too large. It also finds repeats in lists, which the validator does by comparing every pair.
type sizeCheck struct {
	// stored decodes the document that an update replaces. Few requests need it.
	stored  func() any
	repeats []violation
	// replaced counts the values that were too large.
	replaced int
}

// tooLarge takes the place of a value that is too large. It is not JSON, so the validator reports it at its path.
type tooLarge struct{ limit jsonschema.ErrorKind }

// dropSizeChecks removes the keywords that the validator must leave to sizeCheck.
func dropSizeChecks(s *Schema) {
	s.UniqueItems = false
	s.MaxProperties = 0
}

// walk returns value with tooLarge in place of each part that is too large.
func (c *sizeCheck) walk(s *Schema, path []string, value any) any {
	if s == nil || s.Verbatim != nil {
		return value
	}
	if excess := c.excess(s, path, value); excess != nil {
		c.replaced++
		return tooLarge{excess}
	}
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = c.walk(cmp.Or(s.Properties[key], s.Values), append(path, key), inner)
		}
	case []any:
		replacedBefore := c.replaced
		for i, item := range value {
			value[i] = c.walk(s.Items, append(path, strconv.Itoa(i)), item)
		}
		if s.UniqueItems && c.replaced == replacedBefore {
			c.findRepeat(path, value)
		}
	}
	return value
}

// excess returns the limit that a value is beyond, or nil. A map that is stored already may be of any size,
// since earlier releases had no limit on maps.
func (c *sizeCheck) excess(s *Schema, path []string, value any) jsonschema.ErrorKind {
	switch value := value.(type) {
	case string:
		length := utf8.RuneCountInString(value)
		if s.MaxLength > 0 && length > s.MaxLength {
			return &kind.MaxLength{Got: length, Want: s.MaxLength}
		}
	case []any:
		if s.MaxItems > 0 && len(value) > s.MaxItems {
			return &kind.MaxItems{Got: len(value), Want: s.MaxItems}
		}
	case map[string]any:
		if s.MaxProperties > 0 && len(value) > s.MaxProperties && !reflect.DeepEqual(value, valueAt(c.stored(), path)) {
			return &kind.MaxProperties{Got: len(value), Want: s.MaxProperties}
		}
	}
	return nil
}

// valueAt returns the part of decoded JSON that a path leads to, or nil.
func valueAt(value any, path []string) any {
	for _, step := range path {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = object[step]
		if i, err := strconv.ParseUint(step, 10, 31); err == nil && int(i) < len(list) {
			value = list[i]
		}
	}
	return value
}

func (c *sizeCheck) findRepeat(path []string, items []any) {
	seen := map[string]int{}
	for i, item := range items {
		encoded, _ := json.Marshal(item) // it was decoded from JSON, and its keys come out sorted
		if first, repeated := seen[string(encoded)]; repeated {
			c.repeats = append(c.repeats, violation{slices.Clone(path), &kind.UniqueItems{Duplicates: [2]int{first, i}}})
			return
		}
		seen[string(encoded)] = i
	}
}
