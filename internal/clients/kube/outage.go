package kube

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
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

	suspected chan struct{}
	mu        sync.Mutex
	cause     error
}

// NewBreaker returns a breaker that stays closed until it is Run. The probe must fail only if the server is down.
func NewBreaker(server string, probe func(context.Context) error, logger *slog.Logger) *Breaker {
	return &Breaker{server: server, probe: probe, logger: logger, suspected: make(chan struct{}, 1)}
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
// that is Unavailable, or if it is ambiguous and the probe fails too.
func (b *Breaker) Call(ctx context.Context, request func() error, ambiguous func(error) bool) error {
	if outage := b.Outage(); outage != nil {
		return outage
	}
	err := request()
	if _, wrapped := errors.AsType[*UnreachableError](err); wrapped {
		b.Suspect()
		return err
	}
	if Unavailable(err) || err != nil && ambiguous(err) && b.probe(ctx) != nil {
		b.Suspect()
		return b.Unreachable(err)
	}
	return err
}

// Suspect has the server probed.
func (b *Breaker) Suspect() {
	select {
	case b.suspected <- struct{}{}:
	default:
	}
}

// Run probes the server after each suspicion, and throughout an outage, until ctx ends. It calls changed when an
// outage begins or ends.
func (b *Breaker) Run(ctx context.Context, changed func(down bool)) {
	var again <-chan time.Time
	for pause := firstProbePause; ; {
		suspected := b.suspected
		if again != nil {
			suspected = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-suspected:
		case <-again:
		}
		if b.check(ctx, changed) {
			again, pause = nil, firstProbePause
		} else {
			again, pause = time.After(pause), min(2*pause, longestProbePause)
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
