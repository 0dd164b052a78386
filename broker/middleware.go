package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/pivotal-cf/brokerapi/v10/middlewares"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/model"
)

const (
	requestIdentityHeader = "X-Broker-Api-Request-Identity"
	// requestTimeout is below the ten seconds that Service Manager waits for the headers.
	requestTimeout = 9 * time.Second
	// oldestMinor is the version that Service Manager sends. It is served like any later one.
	oldestMinor = 13
)

// middleware does what every request needs: authentication, the version check, a deadline and a log line.
func (b *broker) middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, start := &statusRecorder{ResponseWriter: w}, time.Now()
		identity := r.Header.Get(requestIdentityHeader)
		if identity != "" {
			w.Header().Set(requestIdentityHeader, identity)
		}
		request := b.telemetry.Begin("osb", r)
		defer func() {
			if cause := recover(); cause != nil {
				b.fail(reply, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
			request.End(routeOf(r), reply.status)
			b.log(r, reply.status, time.Since(start))
		}()
		if err := b.checkAccess(r); err != nil {
			b.fail(reply, err)
			return
		}
		// Routing on the escaped path lets an id hold a slash, and leaves every id escaped once.
		chi.RouteContext(r.Context()).RoutePath = r.URL.EscapedPath()

		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		if r.Method != http.MethodGet {
			ctx = context.WithValue(ctx, middlewares.RequestIdentityKey, identity)
			who := callerOf(r)
			who.Trace = request.Trace(who)
			ctx = context.WithValue(ctx, callerKey{}, who)
			ctx = context.WithValue(ctx, replyHeaderKey{}, w.Header())
		}
		next.ServeHTTP(reply, r.WithContext(ctx))
	})
}

// routeOf returns the pattern that a request matched, less any prefix, or "".
func routeOf(r *http.Request) string {
	patterns := chi.RouteContext(r.Context()).RoutePatterns
	if len(patterns) == 0 {
		return ""
	}
	return patterns[0][max(0, strings.Index(patterns[0], "/v2/")):]
}

type callerKey struct{}

func callerFrom(ctx context.Context) model.Caller { return ctx.Value(callerKey{}).(model.Caller) }

func (b *broker) checkAccess(r *http.Request) error {
	if err := b.authenticate(r); err != nil && !errors.Is(err, auth.ErrRefused) {
		b.logger.Error("credentials could not be checked", "error", err)
		return model.Refuse(model.RefusedIssuerUnreachable, "the broker cannot check tokens just now; repeat the request in a moment")
	} else if err != nil {
		return model.Refuse(model.RefusedUnauthenticated, "the credentials are missing or wrong; register the broker with those that its operator gave you")
	}
	version := r.Header.Get("X-Broker-Api-Version")
	text, isTwo := strings.CutPrefix(version, "2.")
	if minor, err := strconv.Atoi(text); !isTwo || err != nil || minor < oldestMinor {
		return model.Refuse(model.RefusedUnsupportedAPIVersion,
			"the header X-Broker-API-Version is %.20q; send 2.%d or a later 2.x", version, oldestMinor)
	}
	return nil
}

// log leaves out reads that went well, since platforms poll without pause.
func (b *broker) log(r *http.Request, status int, took time.Duration) {
	level := slog.LevelInfo
	if r.Method == http.MethodGet && status < http.StatusBadRequest {
		level = slog.LevelDebug
	}
	if b.logger.Enabled(r.Context(), level) {
		b.logger.Log(r.Context(), level, "OSB request", "method", r.Method, "path", model.Clip(r.URL.EscapedPath(), 1000),
			"instance", instanceOf(r), "status", status, "seconds", took.Seconds(), "request", model.Clip(r.Header.Get(requestIdentityHeader), maxID))
	}
}

func instanceOf(r *http.Request) string {
	path, _ := pathOf(r.Context()) // one that is refused is in the log's path
	return path.instanceID
}

// statusRecorder notes the status, and adds the headers that go with it whoever wrote it.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	switch status {
	case http.StatusServiceUnavailable:
		r.Header().Set("Retry-After", retryAfter)
	case http.StatusUnauthorized:
		r.Header().Set("WWW-Authenticate", `Basic realm="trellis"`)
	case http.StatusRequestEntityTooLarge:
		r.Header().Set("Connection", "close") // or the server would read the rest of the body
	}
	r.ResponseWriter.WriteHeader(status)
}
