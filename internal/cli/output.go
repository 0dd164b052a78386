package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"
)

// table lines up rows, and escapes the untrusted text in them.
type table struct{ *tabwriter.Writer }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = plain(cell)
	}
	fmt.Fprintln(t, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// field writes a labelled value, unless it is empty.
func (t table) field(label, value string) {
	if value != "" {
		t.row(label+":", value)
	}
}

// section is field for a value that begins a paragraph.
func (t table) section(label, value string) {
	if value != "" {
		t.row()
		t.field(label, value)
	}
}

// grid writes rows under a header, and nothing if there are none. A blank line goes before it.
func (t table) grid(header []string, rows [][]string) {
	if len(rows) > 0 {
		t.row()
		new(aligner).write(t, append([][]string{header}, rows...))
	}
}

// aligner lines up columns. It remembers their widths, so that rows that come later line up too.
type aligner struct{ widths []int }

// write puts a dash in each empty cell, so that the columns after it keep their number.
func (a *aligner) write(out io.Writer, rows [][]string) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(a.widths) {
				a.widths = append(a.widths, 0)
			}
			row[i] = cmp.Or(plain(cell), "-")
			a.widths[i] = max(a.widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row[:len(row)-1] {
			line.WriteString(cell + strings.Repeat(" ", a.widths[i]-utf8.RuneCountInString(cell)+columnGap))
		}
		fmt.Fprintln(out, line.String()+row[len(row)-1])
	}
}

const columnGap = 3

// outputFlag adds -o to a command. The first format is the default; with none, it is table, json or yaml.
func outputFlag(command *cobra.Command, formats ...string) *string {
	if len(formats) == 0 {
		formats = []string{"table", "json", "yaml"}
	}
	format := formats[0]
	command.Flags().VarP(choice{&format, formats}, "output", "o", "output format")
	return &format
}

// show prints value in the chosen format; draw fills in its table.
func show[T any](out io.Writer, format string, value T, draw func(table)) error {
	if format == "table" {
		t := table{tabwriter.NewWriter(out, 0, 0, columnGap, ' ', 0)}
		draw(t)
		return t.Flush()
	}
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	text := plainJSON(string(encoded) + "\n")
	if format == "yaml" {
		text, err = plainYAML(string(encoded))
		if err != nil {
			return err
		}
	}
	_, err = io.WriteString(out, text)
	return err
}

// showLines prints text of several lines, such as a kubeconfig.
func showLines(out io.Writer, prefix, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(out, prefix+plain(strings.TrimSuffix(line, "\n")))
	}
}

// joined joins those parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// when returns text if a condition holds, and otherwise nothing.
func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// counted returns "1 Shoot" or "2 Shoots".
func counted(n int, noun string) string { return strconv.Itoa(n) + " " + noun + when(n != 1, "s") }

// countIfAny returns "2 failed", or nothing for none.
func countIfAny(n int, adjective string) string { return when(n > 0, strconv.Itoa(n)+" "+adjective) }

// stamp formats a time in UTC, as the broker's log has it.
func stamp(moment time.Time) string { return when(!moment.IsZero(), moment.UTC().Format(time.RFC3339)) }

func stampOf(moment *time.Time) string { return stamp(ptr.Deref(moment, time.Time{})) }

// stampAndDistance returns a time and its distance from now, or nothing for nil.
func stampAndDistance(moment *time.Time) string {
	return joined(", ", stampOf(moment), distance(moment))
}

// distance returns "in 3d" or "5m ago".
func distance(moment *time.Time) string {
	switch {
	case moment == nil:
		return ""
	case time.Until(*moment) > 0:
		return "in " + duration.HumanDuration(time.Until(*moment))
	}
	return age(*moment) + " ago"
}

func age(since time.Time) string {
	return when(!since.IsZero(), duration.HumanDuration(max(time.Since(since), 0)))
}

// took returns how long something lasted, or has lasted so far if end is zero.
func took(start, end time.Time) string {
	if end.IsZero() {
		end = time.Now()
	}
	return end.Sub(start).Round(100 * time.Millisecond).String()
}

func rowsOf[T any](items []T, row func(T) []string) [][]string {
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return rows
}
