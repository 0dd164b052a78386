package model

import (
	"strings"
	"unicode/utf8"
)

// Storable is false for text that PostgreSQL refuses, and that therefore names nothing.
func Storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// Clip makes text that is merely informative storable, and at most limit bytes long.
func Clip(text string, limit int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), limit)], "\x00", ""), "")
}
