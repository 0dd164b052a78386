package kube

import (
	"net/http"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// brokenError is a connection that broke. It neither quotes nor unwraps to its cause, since
// client-go knows that by type and by text.
type brokenError struct{ cause error }

func (*brokenError) Error() string { return "the connection broke before an answer came" }

// prompt keeps client-go from repeating a read in silence, for ten seconds, on a connection
// that breaks. All that time a step's clock would run, and nobody would be told of the outage.
type prompt struct{ next http.RoundTripper }

func (p prompt) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := p.next.RoundTrip(request)
	if utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) {
		return nil, &brokenError{err}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections, to close them.
func (p prompt) WrappedRoundTripper() http.RoundTripper { return p.next }
