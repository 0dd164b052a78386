package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/texttheater/golang-levenshtein/levenshtein"

	"github.com/trellis-broker/trellis/internal/model"
)

// These limits keep an error readable, and within the length that Cloud Controller stores.
const (
	maxListed    = 30
	maxMessage   = 1500
	maxQuoted    = 64
	maxErrorText = 9000
)

// maxCompared is how many candidates a typo is compared with in full.
const maxCompared = 100

// MaxProblems is how many problems are reported before a check stops.
const MaxProblems = 10

// Code is the kind of a problem. Code and tests decide on it, never on the message.
type Code string

const (
	// Invalid means that a value has the wrong type, form or size.
	Invalid Code = "Invalid"
	// UnknownKey means that the schema has no such key.
	UnknownKey Code = "UnknownKey"
	// Required means that a key is missing.
	Required Code = "Required"
	// NotSupported means that a value is not one of the allowed choices.
	NotSupported Code = "NotSupported"
	// Duplicate means that a value appears twice where it must be unique.
	Duplicate Code = "Duplicate"
	// Conflict means that a value contradicts another one.
	Conflict Code = "Conflict"
	// Forbidden means that a key exists, but may not be set here.
	Forbidden Code = "Forbidden"
	// PatchFailed means that one of a plan's patches cannot be evaluated for these values.
	PatchFailed Code = "PatchFailed"
	// CannotChange means that a value is valid, but an existing cluster cannot be changed to it.
	CannotChange Code = "CannotChange"
)

// Problem is one thing that is wrong with one value of a document.
type Problem struct {
	Code Code
	// Path leads to the value through keys and indexes. It is empty for the document as a whole.
	Path    []string
	Message string
}

// Field returns the path as a user would write it, such as pools[0].name.
func (p Problem) Field() string {
	var field strings.Builder
	for i, part := range p.Path {
		if _, err := strconv.ParseUint(part, 10, 16); err == nil && i > 0 {
			field.WriteString("[" + part + "]")
			continue
		}
		if i > 0 {
			field.WriteByte('.')
		}
		field.WriteString(quoteIfNeeded(part))
	}
	return field.String()
}

func (p Problem) String() string {
	if len(p.Path) == 0 {
		return p.Message
	}
	return p.Field() + ": " + p.Message
}

// Problems is what is wrong with a document, up to MaxProblems.
type Problems []Problem

// Full reports whether the list takes no more problems. The document may then have others.
func (p Problems) Full() bool { return len(p) >= MaxProblems }

// Add appends a problem, unless it is a repeat or the list is full.
func (p *Problems) Add(code Code, path []string, format string, args ...any) {
	if p.Full() {
		return
	}
	problem := Problem{Code: code, Path: path, Message: model.Shorten(fmt.Sprintf(format, args...), maxMessage)}
	same := func(other Problem) bool { return other.Message == problem.Message && slices.Equal(other.Path, path) }
	if !slices.ContainsFunc(*p, same) {
		*p = append(*p, problem)
	}
}

// AddNotOffered appends a NotSupported problem whose message lists the allowed values.
func (p *Problems) AddNotOffered(path []string, value, where string, allowed []string) {
	if !p.Full() {
		p.Add(NotSupported, path, "%s", NotOffered(value, where, allowed))
	}
}

// Has reports whether one of the problems has the code.
func (p Problems) Has(code Code) bool {
	return slices.ContainsFunc(p, func(problem Problem) bool { return problem.Code == code })
}

// Under reports whether there is a problem with a top-level key, inside it, or with the whole document.
// It is also true if the list is full, since such a problem may have been left out.
func (p Problems) Under(key string) bool {
	isUnder := func(problem Problem) bool { return len(problem.Path) == 0 || problem.Path[0] == key }
	return p.Full() || slices.ContainsFunc(p, isUnder)
}

// String returns a line for each problem, and cuts the list short if it is very long.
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

func quoteIfNeeded(key string) string {
	quoted := Quote(key)
	if key == "" || quoted != `"`+key+`"` || strings.Contains(key, " ") {
		return quoted
	}
	return key
}

// Quote returns a user's text quoted and escaped, and truncated if it is long.
func Quote(text string) string {
	characters := 0
	for offset := range text {
		if characters == maxQuoted {
			return strconv.Quote(text[:offset] + "…")
		}
		characters++
	}
	return strconv.Quote(text)
}

// NotOffered returns the message for a value that is not among the allowed ones. Where is an optional
// phrase such as "in eu-west-2".
func NotOffered(value, where string, allowed []string) string {
	return strings.TrimSpace(Quote(value)+" is not offered "+where) + Alternatives(value, allowed)
}

// Alternatives returns the end of a message about a wrong word: the likely correction, if there is one,
// and the allowed words.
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

// nearest returns the candidate that word is most likely a typo of, or "".
func nearest(word string, candidates []string) (best string) {
	word = strings.TrimSpace(word)
	if len(word) > maxQuoted {
		return ""
	}
	typed := []rune(strings.ToLower(word))
	least := max(2, len(typed)/3) + 1
	for _, candidate := range shortlist(typed, candidates) {
		lower := []rune(strings.ToLower(candidate))
		distance := levenshtein.DistanceForStrings(typed, lower, levenshtein.DefaultOptionsWithSub)
		if distance < least && distance < len(typed) {
			best, least = candidate, distance
		}
	}
	return best
}

// shortlist returns the maxCompared candidates whose characters are most like the typed ones.
func shortlist(typed []rune, candidates []string) []string {
	if len(candidates) <= maxCompared {
		return candidates
	}
	byBound := map[int][]string{}
	for _, candidate := range candidates {
		bound := leastDistance(typed, candidate)
		byBound[bound] = append(byBound[bound], candidate)
	}
	var sorted []string
	for _, bound := range slices.Sorted(maps.Keys(byBound)) {
		sorted = append(sorted, byBound[bound]...)
	}
	return sorted[:maxCompared]
}

// leastDistance is a cheap lower bound of the edit distance: each character that one word has and the other
// lacks needs an edit.
func leastDistance(typed []rune, candidate string) int {
	var unmatched [128]uint8 // characters that share a slot only lower the bound
	for _, character := range typed {
		unmatched[character%128]++
	}
	length, shared := 0, 0
	for _, character := range candidate {
		length++
		slot := unicode.ToLower(character) % 128
		if unmatched[slot] > 0 {
			unmatched[slot]--
			shared++
		}
	}
	return max(len(typed), length) - shared
}
