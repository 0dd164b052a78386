package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/trellis-broker/trellis/storage"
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
		if r.URL.Query().Get("exclude") != "database" {
			if problem := databaseProblem(r.Context(), ping); problem != "" {
				writeJSON(w, http.StatusServiceUnavailable, probeReply{string(problem)})
				return
			}
		}
		writeJSON(w, http.StatusOK, probeReply{"ready"})
	}
}

// databaseProblem is empty if the database works. It leaves the cause out, because a probe needs no token.
func databaseProblem(ctx context.Context, ping func(context.Context) error) storage.Problem {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err := ping(ctx)
	if outage, down := errors.AsType[*storage.OutageError](err); down {
		return outage.Problem
	}
	if err != nil {
		return storage.Unreachable
	}
	return ""
}
