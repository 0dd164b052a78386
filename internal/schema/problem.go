package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/texttheater/golang-levenshtein/levenshtein"
)

const (
	// These keep an answer readable, and within what Cloud Controller stores of a description.
	maxListed    = 30
	maxQuoted    = 64
	maxErrorText = 9000
)

// Problem is one thing that is wrong with one value of a document.
type Problem struct {
	// Path leads to the value through keys and indexes.
	Path    []string
	Message string
}

func (p Problem) String() string {
	var field strings.Builder
	for i, part := range p.Path {
		_, err := strconv.ParseUint(part, 10, 16)
		switch {
		case err == nil && i > 0:
			field.WriteString("[" + part + "]")
			continue
		case i > 0:
			field.WriteByte('.')
		}
		if quoted := Quote(part); part == "" || quoted != `"`+part+`"` || strings.Contains(part, " ") {
			part = quoted
		}
		field.WriteString(part)
	}
	if field.Len() == 0 {
		return p.Message
	}
	return field.String() + ": " + p.Message
}

// Problems is everything that is wrong with a document.
type Problems []Problem

// Add notes a problem, unless it is noted already.
func (p *Problems) Add(path []string, format string, args ...any) {
	problem := Problem{Path: path, Message: fmt.Sprintf(format, args...)}
	recent := (*p)[max(0, len(*p)-maxListed):]
	if !slices.ContainsFunc(recent, func(q Problem) bool { return q.Message == problem.Message && slices.Equal(q.Path, path) }) {
		*p = append(*p, problem)
	}
}

// Under reports whether there is a problem with a top-level key or inside it.
func (p Problems) Under(key string) bool {
	return slices.ContainsFunc(p, func(q Problem) bool { return len(q.Path) == 0 || q.Path[0] == key })
}

func (p Problems) String() string {
	var text strings.Builder
	for i, problem := range p {
		line := problem.String()
		if i > 0 && text.Len()+len(line) > maxErrorText {
			fmt.Fprintf(&text, "\nand %d more", len(p)-i)
			break
		}
		if i > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(line)
	}
	return text.String()
}

// Quote shows a user's text safely, and only its beginning if it is long.
func Quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuoted {
		return strconv.Quote(string(runes[:maxQuoted]) + "…")
	}
	return strconv.Quote(text)
}

// NotOffered says that a value is not among those allowed, optionally where, and what would do.
func NotOffered(value, where string, allowed []string) string {
	return strings.TrimSpace(Quote(value)+" is not offered "+where) + Alternatives(value, allowed)
}

// Alternatives continues a sentence about a wrong word with its likely meaning, and the right words.
func Alternatives(wrong string, allowed []string) string {
	if len(allowed) == 0 {
		return "; nothing is allowed here"
	}
	list := strings.Join(allowed[:min(len(allowed), maxListed)], ", ")
	if len(allowed) > maxListed {
		list += fmt.Sprintf(" and %d more", len(allowed)-maxListed)
	}
	if likely := nearest(wrong, allowed); likely != "" {
		return fmt.Sprintf("; did you mean %q? Allowed: %s", likely, list)
	}
	return "; allowed: " + list
}

// nearest returns the candidate that is a slip of the fingers away from word, or "".
func nearest(word string, candidates []string) (best string) {
	typed := []rune(strings.ToLower(strings.TrimSpace(word)))
	if len(typed) > maxQuoted {
		return ""
	}
	least := max(2, len(typed)/3) + 1
	for _, candidate := range candidates {
		distance := levenshtein.DistanceForStrings(typed, []rune(strings.ToLower(candidate)), levenshtein.DefaultOptionsWithSub)
		if distance < least && distance < len(typed) {
			best, least = candidate, distance
		}
	}
	return best
}
