package server

import (
	"context"
	"net/http"
	"time"
)

const pingTimeout = 2 * time.Second

type probeReply struct {
	Description string `json:"description"`
}

func liveness(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, probeReply{"alive"})
}

// readiness ignores the garden, because the broker accepts requests without it. With ?exclude=database it
// ignores the database too, so that a load balancer passes on the broker's 503 instead of refusing connections.
func readiness(ping func(context.Context) error, draining <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-draining:
			writeJSON(w, http.StatusServiceUnavailable, probeReply{"stopping"})
			return
		default:
		}
		ctx, cancel := context.WithTimeout(r.Context(), pingTimeout)
		defer cancel()
		if r.URL.Query().Get("exclude") != "database" && ping(ctx) != nil {
			writeJSON(w, http.StatusServiceUnavailable, probeReply{"the database does not answer"})
			return
		}
		writeJSON(w, http.StatusOK, probeReply{"ready"})
	}
}
