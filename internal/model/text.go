package model

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Storable reports whether PostgreSQL accepts the text. An id that it refuses cannot name a stored row.
func Storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// Clip shortens a message to limit bytes, and drops what a database cannot store.
func Clip(text string, limit int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), limit)], "\x00", ""), "")
}

// These are the most bytes of text that are stored or returned. Each is below the 10,000 characters
// that Cloud Controller accepts in a description.
const (
	// MaxDetail is for a condition's message, an event's detail, and an outside text that a reply quotes.
	MaxDetail = 1000
	// maxError is for the error of an operation.
	maxError = 4096
	// maxRefusal leaves room for a list of invalid parameters.
	maxRefusal = 9500
)

// Shorten is Clip for a text that people read. It replaces the middle with an ellipsis, because the end holds
// the cause of a wrapped error, Gardener's error codes, and our own advice.
func Shorten(text string, limit int) string {
	const ellipsis = " … "
	if len(text) <= limit {
		return Clip(text, limit)
	}
	half := (limit - len(ellipsis)) / 2
	return Clip(text, half) + ellipsis + Clip(text[len(text)-half:], half)
}

// TrimName removes the white space that pasting leaves around a name, including the kinds that have no width.
func TrimName(name string) string {
	return strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' })
}

// TrimNames returns the names trimmed and in their order, without the repeats that this reveals.
func TrimNames(names []string) (trimmed []string) {
	for _, name := range names {
		name = TrimName(name)
		if !slices.Contains(trimmed, name) {
			trimmed = append(trimmed, name)
		}
	}
	return trimmed
}
