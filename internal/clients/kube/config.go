// Package kube holds what Trellis's clients of Kubernetes APIs share: loading a kubeconfig,
// telling an outage from a refusal, and mirroring a watch in memory.
package kube

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/flowcontrol"
)

// Load reads a kubeconfig file's current context.
func Load(path string) (*rest.Config, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	raw, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		// The parser's message may quote the file, and with it a token.
		return nil, fmt.Errorf("%s is not a readable kubeconfig", path)
	}
	config, err := clientcmd.NewDefaultClientConfig(*raw, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s names no cluster in its current context", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Tuned returns a copy of config that makes at most qps requests a second, or any number if qps is
// negative. client-go itself waits as long as a 429 asks; a broken connection is reported at once.
func Tuned(config *rest.Config, qps float32) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = qps
	if qps > 0 { // one bucket, for all the clients that are made from this
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(qps, max(1, int(2*qps)))
	}
	config.UserAgent = "trellis"
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return failFastTransport{next} })
	return config
}

// Unavailable reports whether err says that an API server cannot be used at all just now, and so
// says nothing about the request that met it.
func Unavailable(err error) bool {
	if err == nil {
		return false
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return !answered || unavailable(int(status.Status().Code))
}

// Down is Unavailable less what a wrong kubeconfig causes: refused credentials, or a certificate
// that it does not trust.
func Down(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return Unavailable(err) && !apierrors.IsUnauthorized(err) && !untrusted
}

func unavailable(code int) bool {
	switch code {
	case http.StatusUnauthorized, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// Gone reports whether the API server itself said that the object does not exist. A 404 from a
// proxy, or for an API that is not being served, does not count.
func Gone(err error) bool {
	status, is := errors.AsType[*apierrors.StatusError](err)
	return is && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.Status().Details != nil && status.Status().Details.Name != ""
}
