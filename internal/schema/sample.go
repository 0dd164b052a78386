package schema

import (
	"encoding/json"
	"regexp/syntax"
	"strings"
	"unicode"
)

// Sample returns a simple value for an operator's schema. It is only a guess, which the caller must check.
func Sample(verbatim json.RawMessage) json.RawMessage {
	var s struct {
		Type, Pattern string
		Enum          []json.RawMessage
		Minimum       json.RawMessage
		MinLength     int
	}
	_ = json.Unmarshal(verbatim, &s) // it skips what does not fit
	switch {
	case len(s.Enum) > 0:
		return s.Enum[0]
	case s.Minimum != nil:
		return s.Minimum
	case s.Type != "string":
		return json.RawMessage(map[string]string{
			"integer": "1", "number": "1", "boolean": "false", "array": "[]", "object": "{}",
		}[s.Type])
	}
	text := strings.Repeat("a", min(max(s.MinLength, 1), maxQuoted))
	if pattern, err := syntax.Parse(s.Pattern, syntax.Perl); err == nil && s.Pattern != "" {
		text = shortestMatch(pattern.Simplify())
	}
	encoded, _ := json.Marshal(text) // a string always encodes
	return encoded
}

func shortestMatch(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		// Rune has the ends of each range. A letter or digit is the most likely to be valid in a label too.
		for _, end := range pattern.Rune {
			if unicode.IsLetter(end) || unicode.IsDigit(end) {
				return string(end)
			}
		}
		return "a"
	case syntax.OpPlus, syntax.OpCapture, syntax.OpAlternate:
		return shortestMatch(pattern.Sub[0])
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range pattern.Sub {
			text.WriteString(shortestMatch(part))
		}
		return text.String()
	}
	return ""
}
