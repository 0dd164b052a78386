package kube

import (
	"net/http"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// brokenConnectionError is a connection that broke. It neither quotes nor unwraps to its cause, since
// client-go knows that by type and by text.
type brokenConnectionError struct{ cause error }

func (*brokenConnectionError) Error() string { return "the connection broke before an answer came" }

// failFastTransport keeps client-go from repeating a read in silence, for ten seconds, on a connection
// that breaks. All that time a step's clock would run, and nobody would be told of the outage.
type failFastTransport struct{ next http.RoundTripper }

func (t failFastTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) {
		return nil, &brokenConnectionError{err}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections, to close them.
func (t failFastTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
