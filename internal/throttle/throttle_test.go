package throttle_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/throttle"
)

// saturated returns a limiter of ten calls a second, which callers of a rank keep busy until stop is called.
func saturated(t *testing.T, rank int) (limiter *throttle.Limiter, stop func()) {
	limiter = throttle.New(10)
	ctx, cancel := context.WithCancel(throttle.WithRank(t.Context(), rank))
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			for ctx.Err() == nil {
				_ = limiter.Wait(ctx)
			}
		})
	}
	synctest.Wait()
	return limiter, func() {
		cancel()
		callers.Wait()
	}
}

func waited(t *testing.T, limiter *throttle.Limiter, rank int) time.Duration {
	start := time.Now()
	require.NoError(t, limiter.Wait(throttle.WithRank(t.Context(), rank)))
	return time.Since(start)
}

func TestALowerRankDoesNotQueueBehindAHigherOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, stop := saturated(t, 5)
		defer stop()
		for range 30 {
			assert.LessOrEqual(t, waited(t, limiter, 0), 300*time.Millisecond)
		}
		assert.GreaterOrEqual(t, waited(t, limiter, 5), 2*time.Second, "an equal rank queues")
	})
}

func TestAHigherRankDoesNotStarve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, stop := saturated(t, 0)
		defer stop()
		assert.Less(t, waited(t, limiter, 5), 4*time.Second)
	})
}

func TestTheRateHoldsAndACallerThatGivesUpPassesItsTurnOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, stop := saturated(t, 0)
		stop()
		start := time.Now()
		for range 50 {
			waited(t, limiter, 0)
		}
		assert.InDelta(t, 5, time.Since(start).Seconds(), 0.11)
	})
}
