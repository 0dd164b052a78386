package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/pivotal-cf/brokerapi/v10/domain"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/trellis-broker/trellis/internal/osbclient"
)

func waitFlag(command *cobra.Command, into *bool) {
	command.Flags().BoolVar(into, "wait", false, "wait until the operation has ended, and fail if it does")
}

// follow reports a change that the broker has accepted, and waits for it if asked to.
func follow(command *cobra.Command, client osbclient.Client, id string, started osbclient.Started, wait bool) error {
	switch {
	case started.Operation == "":
		fmt.Fprintf(command.OutOrStdout(), "%s: already as requested\n", plain(id))
	case wait:
		return await(command, client, id, started.Operation)
	default:
		fmt.Fprintf(command.OutOrStdout(), "%s: accepted as operation %s\n", plain(id), plain(started.Operation))
	}
	return nil
}

func await(command *cobra.Command, client osbclient.Client, id, operation string) error {
	bar := newProgress(command.ErrOrStderr())
	status, err := client.Wait(command.Context(), id, operation, bar.show)
	bar.clear()
	if err != nil {
		return fmt.Errorf("stopped waiting, which does not stop the operation: %w", err)
	}
	return report(command, id, status)
}

func report(command *cobra.Command, id string, status domain.LastOperation) error {
	if status.State == domain.Failed {
		return fmt.Errorf("%s: failed: %s", id, status.Description)
	}
	fmt.Fprintf(command.OutOrStdout(), "%s: %s: %s\n", plain(id), plain(string(status.State)), plain(status.Description))
	return nil
}

// progress draws a bar that stays on one line of a terminal. Elsewhere it writes a line for each change.
type progress struct {
	out io.Writer
	// width is zero unless out is a terminal.
	width   int
	last    string
	percent int
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, width: terminalWidth(out)}
}

// terminalWidth is zero unless out is a terminal.
func terminalWidth(out io.Writer) (width int) {
	if file, is := out.(*os.File); is {
		width, _, _ = term.GetSize(int(file.Fd()))
	}
	return max(width, 0)
}

var percentage = regexp.MustCompile(`: (\d{1,3})%, `)

func (p *progress) show(description string) {
	if description == p.last {
		return
	}
	p.last = description
	if match := percentage.FindStringSubmatch(description); match != nil {
		p.percent, _ = strconv.Atoi(match[1])
	}
	line := []rune(gauge(p.percent) + " " + plain(description))
	if p.width == 0 {
		fmt.Fprintln(p.out, string(line))
		return
	}
	p.clear()
	fmt.Fprint(p.out, string(line[:min(len(line), p.width-1)]))
}

func gauge(percent int) string {
	const cells = 20
	filled := min(percent, 100) * cells / 100
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", cells-filled) + "]"
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
