package kube

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	probeTimeout = 5 * time.Second
	// The pause between probes doubles from the first to the longest.
	firstProbePause, longestProbePause = 100 * time.Millisecond, 2 * time.Second
)

// UnreachableError is the error of a call that a server could not take at all.
type UnreachableError struct {
	// Server is "the garden" or "the management cluster".
	Server string
	Cause  error
}

func (e *UnreachableError) Error() string { return e.Server + " cannot be reached: " + e.Cause.Error() }
func (e *UnreachableError) Unwrap() error { return e.Cause }

// Breaker is the outage state of one API server. A call that fails is no proof of an outage, so it only
// causes a probe. From a failed probe until one succeeds, calls fail at once and send nothing.
type Breaker struct {
	server string
	probe  func(context.Context) error
	logger *slog.Logger

	probeRequests chan struct{}
	mu            sync.Mutex
	cause         error
}

// NewBreaker returns a breaker that stays closed until it is Run. The probe must fail only if the server is down.
func NewBreaker(server string, probe func(context.Context) error, logger *slog.Logger) *Breaker {
	return &Breaker{server: server, probe: probe, logger: logger, probeRequests: make(chan struct{}, 1)}
}

// Outage returns an UnreachableError while the server is down.
func (b *Breaker) Outage() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Unreachable(b.cause)
}

// Unreachable wraps the cause of an outage, and returns nil for nil.
func (b *Breaker) Unreachable(cause error) error {
	if cause == nil {
		return nil
	}
	return &UnreachableError{Server: b.server, Cause: cause}
}

// Call makes a request unless the server is down. It returns the request's error as an UnreachableError if
// the server or one of its backends is unavailable, or if the error is ambiguous and the probe fails too.
func (b *Breaker) Call(ctx context.Context, request func() error, ambiguous func(error) bool) error {
	if outage := b.Outage(); outage != nil {
		return outage
	}
	err := request()
	if _, wrapped := errors.AsType[*UnreachableError](err); wrapped {
		b.RequestProbe()
		return err
	}
	if Unavailable(err) || backendDown(err) || err != nil && ambiguous(err) && b.probe(ctx) != nil {
		b.RequestProbe()
		return b.Unreachable(err)
	}
	return err
}

// backendDown reports whether an API server failed because etcd or an admission webhook did. A probe can miss that:
// a dry run does not write to etcd, and a webhook may cover only one resource. The API has no code for either case.
func backendDown(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || status.Status().Code != http.StatusInternalServerError {
		return false
	}
	message := status.Status().Message
	return strings.Contains(message, "etcdserver: ") || strings.Contains(message, "failed calling webhook")
}

// RequestProbe has the server probed soon.
func (b *Breaker) RequestProbe() {
	select {
	case b.probeRequests <- struct{}{}:
	default:
	}
}

// Run probes the server on each RequestProbe, and throughout an outage, until ctx ends. It calls changed when an
// outage begins or ends.
func (b *Breaker) Run(ctx context.Context, changed func(down bool)) {
	var nextProbe <-chan time.Time
	for pause := firstProbePause; ; {
		probeRequests := b.probeRequests
		if nextProbe != nil {
			probeRequests = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-probeRequests:
		case <-nextProbe:
		}
		if b.check(ctx, changed) {
			nextProbe, pause = nil, firstProbePause
		} else {
			nextProbe, pause = time.After(pause), min(2*pause, longestProbePause)
		}
	}
}

func (b *Breaker) check(ctx context.Context, changed func(down bool)) (up bool) {
	bounded, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cause := b.probe(bounded)
	if ctx.Err() != nil {
		return true
	}
	b.mu.Lock()
	wasDown, down := b.cause != nil, cause != nil
	b.cause = cause
	b.mu.Unlock()
	switch {
	case down == wasDown:
		return !down
	case down:
		b.logger.Warn("an outage has begun; the work that it affects waits", "server", b.server, "error", cause)
	default:
		b.logger.Info("an outage has ended", "server", b.server)
	}
	changed(down)
	return !down
}
