package telemetry_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func newWorld(t *testing.T) *harness.World {
	return harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
}

// send makes a request whose answer need not be JSON.
func send(t *testing.T, request *http.Request) string {
	t.Helper()
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func adminRequest(w *harness.World, method, path string) *http.Request {
	request, err := http.NewRequest(method, w.AdminURL+path, nil)
	require.NoError(w.T, err)
	request.Header.Set("Authorization", "Bearer "+harness.Secrets.AdminToken)
	return request
}

func scrape(t *testing.T, w *harness.World) string {
	t.Helper()
	return send(t, adminRequest(w, http.MethodGet, "/metrics"))
}

// shows waits for lines of the metrics, since work is counted only after it is committed.
func shows(t *testing.T, w *harness.World, lines ...string) {
	t.Helper()
	for _, line := range lines {
		harness.Until(t, "the metrics have "+line, func() bool { return strings.Contains(scrape(t, w), "\n"+line+"\n") })
	}
}

// collector receives traces. A broker has sent all of its own once it has stopped.
type collector struct {
	mu       sync.Mutex
	received []byte
}

func collect(t *testing.T, w *harness.World) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		assert.Equal(t, "/v1/traces", r.URL.Path)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received = append(c.received, body...) // protobuf messages that are joined merge
	}))
	t.Cleanup(server.Close)
	w.Config.OTLPEndpoint = server.URL
	return c
}

func (c *collector) bytes() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.received)
}

// spans returns them in the order in which they ended.
func (c *collector) spans(t *testing.T) (spans []*tracepb.Span) {
	var data tracepb.TracesData // which is an export request on the wire, and needs no gRPC
	require.NoError(t, proto.Unmarshal(c.bytes(), &data))
	for _, resource := range data.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			spans = append(spans, scope.GetSpans()...)
		}
	}
	return spans
}

func attribute(span *tracepb.Span, key string) string {
	for _, pair := range span.GetAttributes() {
		if pair.GetKey() == key {
			return pair.GetValue().GetStringValue()
		}
	}
	return ""
}
