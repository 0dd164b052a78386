package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CheckVerbatim returns an error unless an operator's schema can be embedded in a plan's schema.
func CheckVerbatim(encoded json.RawMessage) error {
	for _, keyword := range []string{`"$ref"`, `"$schema"`} {
		if strings.Contains(string(encoded), keyword) {
			return fmt.Errorf("it becomes part of the plan's draft-04 schema, so it cannot use %s", keyword)
		}
	}
	_, err := compile(encoded)
	return err
}

// keywords is draft-04's vocabulary.
var keywords = []string{
	"type", "title", "description", "enum", "pattern", "format", "minLength", "maxLength", "minimum", "maximum",
	"exclusiveMinimum", "exclusiveMaximum", "multipleOf", "items", "additionalItems", "minItems", "maxItems",
	"uniqueItems", "properties", "patternProperties", "additionalProperties", "required", "minProperties",
	"maxProperties", "dependencies", "allOf", "anyOf", "oneOf", "not", "default",
}

// CheckKeywords reports the keywords of an operator's schema that draft-04 does not have, and would ignore.
// Hints for forms, which begin with _ or x-, pass.
func CheckKeywords(encoded json.RawMessage, path []string, problems *Problems) {
	var given, properties map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &given) // additionalProperties may be a boolean
	_ = json.Unmarshal(given["properties"], &properties)
	path = slices.Clip(path)
	for _, keyword := range slices.Sorted(maps.Keys(given)) {
		switch {
		case keyword == "items" || keyword == "additionalProperties" || keyword == "not":
			CheckKeywords(given[keyword], append(path, keyword), problems)
		case !slices.Contains(keywords, keyword) && !strings.HasPrefix(keyword, "_") && !strings.HasPrefix(keyword, "x-"):
			problems.Add(UnknownKey, append(path, keyword), "is not a keyword of draft-04%s", Alternatives(keyword, keywords))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		CheckKeywords(properties[name], append(path, "properties", name), problems)
	}
}

// Outline returns the schema itself or, for an operator's, the parts of it that Schema can hold.
// That is enough to describe it, to give it a type in CEL, and to suggest a correction for a typo.
func (s *Schema) Outline() *Schema {
	if s == nil || s.Verbatim == nil {
		return s
	}
	var parts struct {
		Schema
		Properties map[string]json.RawMessage `json:"properties"`
		Items      json.RawMessage            `json:"items"`
		Values     json.RawMessage            `json:"additionalProperties"`
	}
	_ = json.Unmarshal(s.Verbatim, &parts) // it skips what does not fit, such as a list of types
	outline := &parts.Schema
	outline.Default, outline.Order = s.Default, nil
	if outline.Pattern != "" {
		outline.PatternHint = "of the form `" + outline.Pattern + "`"
	}
	if slices.Contains(outline.Enum, "") {
		outline.Enum = nil // its values are not strings
	}
	if parts.Items != nil {
		outline.Items = &Schema{Verbatim: parts.Items}
	}
	if strings.HasPrefix(string(parts.Values), "{") && parts.Properties == nil {
		outline.Values = &Schema{Verbatim: parts.Values}
	}
	if parts.Properties != nil {
		outline.Properties = map[string]*Schema{}
	}
	for _, name := range slices.Sorted(maps.Keys(parts.Properties)) {
		outline.With(name, &Schema{Verbatim: parts.Properties[name]})
	}
	return outline
}
