package reference

import (
	"fmt"
	"strings"
)

const updateCommand = "go test ./internal/reference ./internal/catalog -run Reference -update"

// page builds a Markdown page, one block at a time.
type page struct{ blocks []string }

// newPage starts a page that tells editors which source it is generated from.
func newPage(title, source string) *page {
	p := &page{}
	p.add(fmt.Sprintf("<!-- Generated from %s: %s -->", source, updateCommand))
	p.add("# " + title)
	return p
}

func (p *page) add(block string) {
	p.blocks = append(p.blocks, strings.TrimSpace(block))
}

func (p *page) addCode(language, text string) {
	p.add("```" + language + "\n" + text + "\n```")
}

// addTable adds nothing if there are no rows.
func (p *page) addTable(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := []string{tableRow(header), strings.Repeat("|---", len(header)) + "|"}
	for _, row := range rows {
		lines = append(lines, tableRow(row))
	}
	p.add(strings.Join(lines, "\n"))
}

func (p *page) String() string {
	return strings.Join(p.blocks, "\n\n") + "\n"
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\n", " ")

func tableRow(cells []string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = cellEscaper.Replace(cell)
	}
	return "| " + strings.Join(escaped, " | ") + " |"
}

// code formats each text as inline code, separated by commas. Empty texts are left out.
func code(texts ...string) string {
	var spans []string
	for _, text := range texts {
		if text != "" {
			spans = append(spans, "`"+text+"`")
		}
	}
	return strings.Join(spans, ", ")
}

// linkTo links to the heading on the given page, or on this one if the path is empty.
func linkTo(path, heading string) string {
	anchor := strings.ToLower(strings.ReplaceAll(heading, " ", "-"))
	return fmt.Sprintf("[%s](%s#%s)", heading, path, anchor)
}
