// Package throttle is a client-side rate limiter that serves callers by rank, so that a request that someone
// waits for does not queue behind background work.
package throttle

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/time/rate"
)

// oldestEvery is how often the longest waiter goes first whatever its rank, so that no rank starves.
const oldestEvery = 10

type rankKey struct{}

// WithRank sets the rank of the calls made with ctx. A lower rank goes first, and the default is 0.
func WithRank(ctx context.Context, rank int) context.Context {
	return context.WithValue(ctx, rankKey{}, rank)
}

// RankOf returns the rank of the calls made with ctx.
func RankOf(ctx context.Context) int {
	rank, _ := ctx.Value(rankKey{}).(int)
	return rank
}

// Limiter is a token bucket that implements client-go's RateLimiter. One caller at a time waits for a token.
// The others wait for their turn to do so.
type Limiter struct {
	bucket *rate.Limiter

	mu sync.Mutex
	// taken is true while a caller has the turn.
	taken bool
	// waiters are in their order of arrival.
	waiters []*waiter
	turns   int
}

type waiter struct {
	rank int
	turn chan struct{}
}

// New returns a limiter that allows qps calls a second, and a burst of twice that.
func New(qps float32) *Limiter {
	return &Limiter{bucket: rate.NewLimiter(rate.Limit(qps), max(1, int(2*qps)))}
}

// Wait returns when the caller may make one call, or with an error if ctx ends first.
func (l *Limiter) Wait(ctx context.Context) error {
	w := l.join(RankOf(ctx))
	defer l.leave(w)
	select {
	case <-w.turn:
		return l.bucket.Wait(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Limiter) join(rank int) *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &waiter{rank: rank, turn: make(chan struct{})}
	if l.taken {
		l.waiters = append(l.waiters, w)
	} else {
		l.taken = true
		close(w.turn)
	}
	return w
}

// leave removes a waiter. If it has the turn, that goes to the next.
func (l *Limiter) leave(w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.remove(w) {
		return
	}
	if len(l.waiters) == 0 {
		l.taken = false
		return
	}
	l.turns++
	next := l.waiters[0]
	if l.turns%oldestEvery != 0 {
		next = slices.MinFunc(l.waiters, func(a, b *waiter) int { return cmp.Compare(a.rank, b.rank) })
	}
	l.remove(next)
	close(next.turn)
}

func (l *Limiter) remove(w *waiter) (found bool) {
	at := slices.Index(l.waiters, w)
	if at >= 0 {
		l.waiters = slices.Delete(l.waiters, at, at+1)
	}
	return at >= 0
}

// Accept is Wait without a context.
func (l *Limiter) Accept() { _ = l.Wait(context.Background()) }

// TryAccept takes a token if one is free now.
func (l *Limiter) TryAccept() bool { return l.bucket.Allow() }

// QPS returns the rate.
func (l *Limiter) QPS() float32 { return float32(l.bucket.Limit()) }

// Stop does nothing, since a Limiter has no goroutine.
func (l *Limiter) Stop() {}
