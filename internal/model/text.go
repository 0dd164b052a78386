package model

import (
	"strings"
	"unicode/utf8"
)

// Storable reports whether PostgreSQL accepts the text. An id that it refuses cannot name a stored row.
func Storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// Clip shortens a message to limit bytes, and drops what a database cannot store.
func Clip(text string, limit int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), limit)], "\x00", ""), "")
}
