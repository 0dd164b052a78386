package auth

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

const (
	// An address may fail to sign in freeFailures times, and once more for each failureInterval after that.
	freeFailures    = 20
	failureInterval = 3 * time.Second
	// throttleDelay is how long an attempt waits once its address has used those up.
	throttleDelay = time.Second

	trackedAddresses = 10_000
	maxKnownCallers  = 1000
)

// ErrThrottled is ErrRefused for an address that has failed too often.
var ErrThrottled = fmt.Errorf("%w, as were too many before them from this address", ErrRefused)

// Throttle slows down the guessing of passwords and static tokens. It never refuses right credentials, because
// behind a proxy the rightful caller and the guesser have the same address. Its zero value is ready for use.
type Throttle struct {
	mu        sync.Mutex
	addresses *lru.Cache
}

// signIns is what a Throttle knows of one address.
type signIns struct {
	failures *rate.Limiter
	// callers have signed in from there.
	callers []string
}

// Record takes the result of checking a request's credentials, and returns the error to answer with. Caller names
// whom they belong to. If the address has failed too often, Record waits before it returns. It waits for right
// credentials too, or a quick answer would give them away, unless their caller has signed in from there before.
func (t *Throttle) Record(r *http.Request, caller string, result error) error {
	if !t.exceeded(networkOf(r), caller, result) {
		return result
	}
	select {
	case <-time.After(throttleDelay):
	case <-r.Context().Done():
		return ErrThrottled
	}
	if result != nil {
		return ErrThrottled
	}
	t.remember(networkOf(r), caller)
	return nil
}

// exceeded counts an attempt, and reports whether it must wait.
func (t *Throttle) exceeded(network netip.Prefix, caller string, result error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.signInsOf(network)
	switch {
	case result != nil:
		return errors.Is(result, ErrRefused) && !known.failures.Allow()
	case slices.Contains(known.callers, caller):
		return false
	case known.failures.Tokens() < 1:
		return true
	}
	known.add(caller)
	return false
}

func (t *Throttle) remember(network netip.Prefix, caller string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.signInsOf(network).add(caller)
}

func (t *Throttle) signInsOf(network netip.Prefix) *signIns {
	if t.addresses == nil {
		t.addresses = lru.New(trackedAddresses)
	}
	if cached, found := t.addresses.Get(network); found {
		return cached.(*signIns)
	}
	known := &signIns{failures: rate.NewLimiter(rate.Every(failureInterval), freeFailures)}
	t.addresses.Add(network, known)
	return known
}

func (s *signIns) add(caller string) {
	if len(s.callers) < maxKnownCallers && !slices.Contains(s.callers, caller) {
		s.callers = append(s.callers, caller)
	}
}

// networkOf returns a request's address, or for IPv6 its /64, of which one host has all. It ignores
// X-Forwarded-For, which a guesser can set.
func networkOf(r *http.Request) netip.Prefix {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // it is valid for any TCP connection
	address := remote.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}
