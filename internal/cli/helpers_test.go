package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

// TestMain puts the token in place of the developer's own settings, since parallel tests cannot set variables.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TRELLIS_") && !strings.HasPrefix(name, "TRELLIS_TEST_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("TRELLIS_ADMIN_TOKEN", harness.Secrets.AdminToken)
	pollInterval, maxOutage = 20*time.Millisecond, 200*time.Millisecond
	m.Run()
}

// fixture is a broker, and an operator's terminal beside it.
type fixture struct{ *harness.World }

func newFixture(t *testing.T, settings ...func(*harness.World)) fixture {
	d := fixture{harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))}
	for _, set := range settings {
		set(d.World)
	}
	d.Start()
	t.Cleanup(d.Stop)
	return d
}

// Stop first closes the commands' connections, since a server waits five seconds for one that has never been used.
func (d fixture) Stop() {
	http.DefaultClient.CloseIdleConnections()
	d.World.Stop()
}

// screen is output that can be read while it is written.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(text)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// process is a command that has been started.
type process struct {
	t              testing.TB
	stdout, stderr screen
	interrupt      context.CancelFunc
	ended          chan struct{}
	code           int
}

func start(t testing.TB, args ...string) *process {
	ctx, cancel := context.WithCancel(t.Context())
	p, root := &process{t: t, interrupt: cancel, ended: make(chan struct{})}, NewRoot("")
	root.SetOut(&p.stdout)
	root.SetErr(&p.stderr)
	root.SetArgs(args)
	go func() {
		defer close(p.ended)
		p.code = explain(&p.stderr, root.ExecuteContext(ctx))
	}()
	t.Cleanup(func() {
		if <-p.ended; t.Failed() {
			t.Logf("trellis %q:\n%s%s", args, &p.stdout, &p.stderr)
		}
	})
	return p
}

// exits waits for the command's end, requires an exit code, and returns standard output.
func (p *process) exits(code int) string {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(harness.Timeout):
		p.t.Fatal("the command does not end")
	}
	require.Equal(p.t, code, p.code)
	return p.stdout.String()
}

// prints waits until either stream matches a pattern.
func (p *process) prints(pattern string) {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	harness.Until(p.t, "the command prints "+pattern, func() bool { return wanted.MatchString(p.stdout.String() + p.stderr.String()) })
}

func (d fixture) start(args ...string) *process {
	return start(d.T, append(args, "--admin-url", d.AdminURL)...)
}

func (d fixture) run(args ...string) string {
	d.T.Helper()
	return d.start(args...).exits(0)
}

// refused requires exit code 1, and returns standard error.
func (d fixture) refused(args ...string) string {
	d.T.Helper()
	p := d.start(args...)
	p.exits(exitError)
	return p.stderr.String()
}

// offers returns what a shell is offered for a command's first argument.
func (d fixture) offers(args ...string) []string {
	d.T.Helper()
	words := strings.Fields(start(d.T, slices.Concat([]string{"__completeNoDesc"}, args, []string{"--admin-url", d.AdminURL, ""})...).exits(0))
	return words[:len(words)-1]
}

// shows repeats a command until its output matches a pattern. The fleet's counts lag a little.
func (d fixture) shows(pattern string, args ...string) {
	d.T.Helper()
	wanted := regexp.MustCompile(pattern)
	harness.Until(d.T, "the command shows "+pattern, func() bool { return wanted.MatchString(d.run(args...)) })
}

// held asks for an instance while the gardenlet looks away, and returns its operation and its Shoot.
func (d fixture) held(id string) (operation, shoot string) {
	d.Garden.HoldProject()
	operation = d.Accepted(d.Put(id, "aws", ""))
	d.Reaches(id, "Wait_For_Shoot")
	return operation, d.Garden.ShootOf(id).Name
}

func (d fixture) fail(shoot, description string) {
	d.Garden.SetStatus(shoot, gardentest.Status{
		State: gardener.LastOperationStateFailed, Description: description, Codes: []gardener.ErrorCode{gardener.ErrorInfraQuotaExceeded},
	})
}

func decoded[T any](t *testing.T, document string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(document), &value), document)
	return value
}

func drawn(t *testing.T, draw func(table)) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, show(&text, "table", struct{}{}, draw))
	return text.String()
}
