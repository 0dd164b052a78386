package kube

import (
	"net/http"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// brokenConnectionError reports a broken connection. It hides its cause from both Error and Unwrap, because
// client-go would recognize the cause by its type or text and retry.
type brokenConnectionError struct{ cause error }

func (*brokenConnectionError) Error() string { return "the connection broke before an answer came" }

// failFastTransport stops client-go from silently retrying a read for ten seconds when the connection breaks.
// Those seconds would count against the step's time limit, and the outage would not be reported.
type failFastTransport struct{ next http.RoundTripper }

func (t failFastTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) {
		return nil, &brokenConnectionError{err}
	}
	return response, err
}

// WrappedRoundTripper lets client-go find the underlying transport, to close its connections.
func (t failFastTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
