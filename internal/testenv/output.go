package testenv

import (
	"bytes"
	"strings"
	"sync"
)

type line struct {
	text   string
	stdout bool
}

func (l line) matches(text string, stdoutOnly bool) bool {
	return (l.stdout || !stdoutOnly) && strings.Contains(l.text, text)
}

// output holds the lines that a process has written.
type output struct {
	mu    sync.Mutex
	lines []line
	grown chan struct{} // closed and replaced with each line
}

func newOutput() *output { return &output{grown: make(chan struct{})} }

func (o *output) add(l line) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lines = append(o.lines, l)
	close(o.grown)
	o.grown = make(chan struct{})
}

// since returns the lines after the first n, and a channel that is closed when there are more.
func (o *output) since(n int) ([]line, <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.lines[n:], o.grown
}

// tail returns the last n lines, or all of them for 0.
func (o *output) tail(n int) string {
	lines, _ := o.since(0)
	if n > 0 && len(lines) > n {
		lines = lines[len(lines)-n:]
	}
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text)
		text.WriteByte('\n')
	}
	return text.String()
}

// stream cuts stdout or stderr into lines, so that the two do not mix within one.
type stream struct {
	output  *output
	stdout  bool
	partial []byte
}

func (s *stream) Write(data []byte) (int, error) {
	s.partial = append(s.partial, data...)
	for {
		text, rest, found := bytes.Cut(s.partial, []byte("\n"))
		if !found {
			return len(data), nil
		}
		s.output.add(line{string(text), s.stdout})
		s.partial = rest
	}
}

func (s *stream) flush() {
	if len(s.partial) > 0 {
		s.output.add(line{string(s.partial), s.stdout})
	}
}
