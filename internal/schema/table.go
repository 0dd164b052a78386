package schema

import (
	"fmt"
	"slices"
	"strings"
)

// TableHeader goes before Rows.
const TableHeader = "| Key | Type | Default | Bounds | Description |\n|---|---|---|---|---|\n"

// Rows returns a Markdown row for each key of an object, at any depth: name, type, default, bounds and description.
func (s *Schema) Rows(prefix string) string {
	s = s.Outline()
	if s.Items != nil {
		return s.Items.Rows(prefix + "[]")
	}
	var rows strings.Builder
	for _, key := range s.Order {
		name, property := strings.TrimPrefix(prefix+"."+key, "."), *s.Properties[key].Outline()
		if slices.Contains(s.Required, key) {
			property.Description = "Required. " + property.Description
		}
		rows.WriteString(property.Row(name) + property.Rows(name))
	}
	return rows.String()
}

// Row returns the row of one value. More is put before the description.
func (s *Schema) Row(name string, more ...string) string {
	kind, defaultValue := s.Type, ""
	if s.Items != nil {
		kind = "list of " + s.Items.Outline().Type + "s"
	}
	if s.Default != nil {
		defaultValue = "`" + string(s.Default) + "`"
	}
	cells := []string{"`" + name + "`", kind, defaultValue, strings.Join(s.bounds(), "; ")}
	cells = slices.Concat(cells, more, []string{s.Description})
	for i, cell := range cells {
		cells[i] = strings.NewReplacer("|", `\|`, "\n", " ").Replace(cell)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func (s *Schema) bounds() (parts []string) {
	s = s.Outline()
	switch {
	case s.EnumPerPlan:
		parts = append(parts, "what the plan lists")
	case len(s.Enum) > 0:
		parts = append(parts, "`"+strings.Join(s.Enum, "`, `")+"`")
	case s.Minimum != nil && s.Maximum != nil:
		parts = append(parts, fmt.Sprintf("%d to %d", *s.Minimum, *s.Maximum))
	case s.MaxLength > 0:
		parts = append(parts, fmt.Sprintf("up to %d characters", s.MaxLength))
	case s.Items != nil && s.MaxItems > 0:
		parts = append([]string{fmt.Sprintf("%d to %d entries", s.MinItems, s.MaxItems)}, s.Items.bounds()...)
	case s.Values != nil && s.MaxProperties > 0:
		parts = append([]string{fmt.Sprintf("up to %d keys", s.MaxProperties), s.Values.Outline().Type + " values"}, s.Values.bounds()...)
	}
	if s.PatternHint != "" {
		parts = append(parts, s.PatternHint)
	}
	return parts
}
