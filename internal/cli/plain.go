package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	yamlnode "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// plain escapes control characters for a terminal. Names and Gardener's messages are untrusted text.
func plain(text string) string {
	goEscape := func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") }
	return strings.ReplaceAll(escaped(text, goEscape), "\n", `\n`)
}

// hidden reports whether a rune has no glyph, like a control or a bidi override. A line feed is allowed.
func hidden(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }

func escaped(text string, escape func(rune) string) string {
	var shown strings.Builder
	for _, r := range text {
		if hidden(r) {
			shown.WriteString(escape(r))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// plainJSON escapes what encoding/json lets through: DEL, C1 controls and bidi overrides. They can
// only be within strings, so a parser reads the same values.
func plainJSON(document string) string {
	return escaped(document, func(r rune) (escape string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escape += fmt.Sprintf(`\u%04x`, unit)
		}
		return escape
	})
}

// yamlEscape is valid between double quotes only. YAML has no surrogate pairs.
func yamlEscape(r rune) string {
	if r > 0xffff {
		return fmt.Sprintf(`\U%08X`, r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}

// plainYAML turns JSON into YAML with the same values and no hidden character.
func plainYAML(document string) (string, error) {
	converted, err := yaml.JSONToYAML([]byte(escaped(document, yamlEscape))) // the converter refuses a bare control
	if err != nil || !strings.ContainsFunc(string(converted), hidden) {
		return string(converted), err
	}
	// The converter treats a bidi override as printable and leaves it unquoted, where it cannot be escaped.
	var tree yamlnode.Node
	if err := yamlnode.Unmarshal(converted, &tree); err != nil {
		return "", err
	}
	quoteHidden(&tree)
	var quoted strings.Builder
	encoder := yamlnode.NewEncoder(&quoted)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&tree); err != nil {
		return "", err
	}
	err = encoder.Close()
	return escaped(quoted.String(), yamlEscape), err
}

func quoteHidden(node *yamlnode.Node) {
	if strings.ContainsFunc(node.Value, hidden) {
		node.Style = yamlnode.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteHidden(child)
	}
}
