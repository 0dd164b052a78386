package expression

import (
	"errors"
	"fmt"
	"strings"
)

// Text is a string of a patch that has ${…} in it. If that is the whole string, its value can have any type.
type Text struct {
	// literals has what stands before, between and after the expressions.
	literals    []string
	expressions []*Expression
}

// parseText splits a string at each ${…}. $${ stands for a plain ${.
func parseText(source string) (*Text, error) {
	text := &Text{literals: []string{""}}
	for {
		before, after, found := strings.Cut(source, "${")
		last := &text.literals[len(text.literals)-1]
		*last += before
		if !found {
			return text, nil
		}
		if strings.HasSuffix(before, "$") {
			*last += "{"
			source = after
			continue
		}
		end := closingBrace(after)
		if end < 0 {
			return nil, errors.New("has a ${ without its }; write $${ for a plain ${")
		}
		compiled, err := Compile(after[:end])
		if err != nil {
			return nil, err
		}
		text.expressions, text.literals = append(text.expressions, compiled), append(text.literals, "")
		source = after[end+1:]
	}
}

// closingBrace returns the index of the } that ends an expression, or -1. It skips CEL's maps and strings.
func closingBrace(source string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}

// isWhole reports whether the text is one expression and nothing else.
func (t *Text) isWhole() bool {
	return len(t.expressions) == 1 && t.literals[0] == "" && t.literals[1] == ""
}

func (t *Text) String() string {
	var text strings.Builder
	for i, e := range t.expressions {
		text.WriteString(t.literals[i] + "${" + e.source + "}")
	}
	return text.String() + t.literals[len(t.expressions)]
}

func (t *Text) evaluate(scope *Scope) (any, error) {
	var text strings.Builder
	for i, e := range t.expressions {
		result, err := scope.evaluate(e)
		if err != nil {
			return nil, err
		}
		value, err := scope.toJSON(result)
		if err != nil || t.isWhole() {
			return value, err
		}
		switch value.(type) {
		case string, int64, float64, bool:
			fmt.Fprintf(&text, "%s%v", t.literals[i], value)
		case omitted:
			return value, nil
		default:
			return nil, notText(e)
		}
	}
	return text.String() + t.literals[len(t.expressions)], nil
}

func notText(e *Expression) error {
	return fmt.Errorf("`%s` is part of a string, so it must give a string, a number, or true or false", e)
}
