package auth

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFailedSignInsAreSlowedDownAndRightOnesNeverRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		attempt := func(address, caller string, result, want error, wait time.Duration) {
			t.Helper()
			request := httptest.NewRequest(http.MethodGet, "/", nil)
			request.RemoteAddr = address
			start := time.Now()
			assert.Equal(t, want, throttle.Record(request, caller, result))
			assert.Equal(t, wait, time.Since(start))
		}
		const shared, neighbour, elsewhere = "[2001:db8::1]:1", "[2001:db8::2]:2", "192.0.2.1:1"
		outage := errors.New("the issuer is down")
		attempt(shared, "regular", nil, nil, 0)
		for range freeFailures {
			attempt(shared, "", outage, outage, 0)
			attempt(shared, "", ErrRefused, ErrRefused, 0)
		}
		attempt(neighbour, "", ErrRefused, ErrThrottled, throttleDelay)
		attempt(elsewhere, "", ErrRefused, ErrRefused, 0)
		attempt(shared, "regular", nil, nil, 0)
		attempt(shared, "newcomer", nil, nil, throttleDelay)
		attempt(shared, "newcomer", nil, nil, 0)

		time.Sleep(failureInterval)
		attempt(shared, "", ErrRefused, ErrRefused, 0)
	})
}
