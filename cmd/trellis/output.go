package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"
)

// plain escapes whatever a terminal would obey instead of show. Names and Gardener's messages are
// other people's text.
func plain(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}

// table lines up rows of other people's text.
type table struct{ *tabwriter.Writer }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = plain(cell)
	}
	fmt.Fprintln(t, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// outputFlag adds -o to a command.
func outputFlag(command *cobra.Command) *string {
	format := "table"
	command.Flags().VarP(choice{&format, []string{"table", "json", "yaml"}}, "output", "o", "output format")
	return &format
}

// show prints value in the chosen format; draw fills in its table.
func show[T any](out io.Writer, format string, value T, draw func(table)) error {
	if format == "table" {
		t := table{tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)}
		draw(t)
		return t.Flush()
	}
	encoded, err := json.MarshalIndent(value, "", "  ")
	if encoded = append(encoded, '\n'); err == nil && format == "yaml" {
		encoded, err = yaml.JSONToYAML(encoded)
	}
	if err == nil {
		_, err = out.Write(encoded)
	}
	return err
}

func age(since time.Time) string { return duration.HumanDuration(time.Since(since)) }

// took returns how long something lasted, or has lasted so far if end is zero.
func took(start, end time.Time) string {
	if end.IsZero() {
		end = time.Now()
	}
	return end.Sub(start).Round(100 * time.Millisecond).String()
}
