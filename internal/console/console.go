// Package console serves the operator's web pages on the admin port, and each customer's progress
// page on the broker port. A page is a Go file that gathers its content and a template of that name.
package console

import (
	"context"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/keyring"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/telemetry"
)

const (
	requestTimeout = 20 * time.Second
	// maxForm leaves room for an OIDC token with many groups.
	maxForm = 64 << 10
)

// Options is what the console needs.
type Options struct {
	Fleet      *fleet.Service
	Operations Operations
	Rollouts   Rollouts
	Operators  *auth.Operators
	Keys       *keyring.Keyring
	Logger     *slog.Logger
	// URL is where operators reach the console. Without it they can sign in only by pasting a token.
	URL string
	// ClientSecret, which may be empty, and Scopes are for the operators' issuer.
	ClientSecret string
	Scopes       []string
}

// Operations is what the console's forms do to operations. *lifecycle.Service is one.
type Operations interface {
	Retry(ctx context.Context, id string, caller model.Caller) error
	Cancel(ctx context.Context, id, reason string, caller model.Caller) (*model.Instance, *model.Operation, error)
}

// Rollouts is what the console's forms do to rollouts. *rollout.Service is one.
type Rollouts interface {
	Pause(ctx context.Context, id, reason string, caller model.Caller) error
	Resume(ctx context.Context, id string, ifPaused bool, caller model.Caller) error
	Retry(ctx context.Context, id string, caller model.Caller) error
	Cancel(ctx context.Context, id, reason string, caller model.Caller) error
}

type console struct {
	Options
	origins *http.CrossOriginProtection
	// flow is nil unless operators can sign in at their issuer.
	flow *auth.CodeFlow
}

// section is an entry of the navigation.
type section struct{ Name, Path string }

var (
	fleetSection    = section{"Fleet", "/"}
	rolloutsSection = section{"Rollouts", "/rollouts"}
	sections        = []section{fleetSection, rolloutsSection}
)

// New returns the console's routes.
func New(options Options) http.Handler {
	c := &console{Options: options, origins: http.NewCrossOriginProtection()}
	c.URL = strings.TrimRight(c.URL, "/")
	if c.URL != "" {
		// A proxy may rewrite Host. This cannot fail, because the URL was validated at startup.
		_ = c.origins.AddTrustedOrigin(c.URL)
		if c.Operators.Issuer != nil {
			c.flow = &auth.CodeFlow{
				Issuer: c.Operators.Issuer, ClientSecret: c.ClientSecret, RedirectURL: c.URL + callbackPath,
				Scopes: c.Scopes,
			}
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", c.guard(auth.Viewer, c.fleet))
	mux.Handle("GET /runtimes/{id}", c.guard(auth.Viewer, c.runtime))
	mux.Handle("POST /operations/{id}/retry", c.guard(auth.Admin, c.retry))
	mux.Handle("POST /operations/{id}/cancel", c.guard(auth.Admin, c.cancel))
	mux.Handle("GET /rollouts", c.guard(auth.Viewer, c.rollouts))
	mux.Handle("GET /rollouts/{id}", c.guard(auth.Viewer, c.rollout))
	mux.Handle("POST /rollouts/{id}/pause", c.guard(auth.Admin, rolloutAction(c.pauseRollout)))
	mux.Handle("POST /rollouts/{id}/resume", c.guard(auth.Admin, rolloutAction(c.resumeRollout)))
	mux.Handle("POST /rollouts/{id}/retry", c.guard(auth.Admin, rolloutAction(c.retryRollout)))
	mux.Handle("POST /rollouts/{id}/cancel", c.guard(auth.Admin, rolloutAction(c.cancelRollout)))

	mux.Handle("GET "+signInPath, c.open(c.signInForm))
	mux.Handle("POST "+signInPath, c.open(c.signInWithToken))
	mux.Handle("POST /sign-out", c.guard(auth.Viewer, c.signOut))
	if c.flow != nil {
		mux.Handle("GET "+issuerPath, c.open(c.goToIssuer))
		mux.Handle("GET "+callbackPath, c.open(c.returnFromIssuer))
	}
	mux.HandleFunc("GET /assets/{name}", serveAsset)
	mux.Handle("GET /", c.open(func(http.ResponseWriter, request) error { return errNoPage }))
	// With no-referrer a browser would send its forms with the origin "null".
	return withHeaders(mux, "'self'", "same-origin")
}

// request is an HTTP request with its session, which is nil if nobody is signed in.
type request struct {
	*http.Request
	session *session
}

// caller returns the operator to record as the author of a change.
func (r request) caller() model.Caller {
	return telemetry.Traced(r.Context(), r.session.Operator.Caller())
}

// handler answers a request, or returns an error to be shown as a page.
type handler func(http.ResponseWriter, request) error

// open serves anyone, but refuses a form that was posted from another site.
func (c *console) open(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, plain *http.Request) {
		ctx, cancel := context.WithTimeout(plain.Context(), requestTimeout)
		defer cancel()
		r := request{plain.WithContext(ctx), c.sessionOf(plain)}
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		switch {
		case c.origins.Check(plain) != nil:
			c.fail(w, r, errOtherSite)
		case r.ParseForm() != nil:
			c.fail(w, r, errUnreadable)
		default:
			if err := serve(w, r); err != nil {
				c.fail(w, r, err)
			}
		}
	}
}

// guard serves operators who have a role, and refuses a form without their session's CSRF token.
func (c *console) guard(role auth.Role, serve handler) http.HandlerFunc {
	return c.open(func(w http.ResponseWriter, r request) error {
		posted := r.Method == http.MethodPost
		switch {
		case r.session == nil && posted:
			return redirect(w, r, signInPath)
		case r.session == nil:
			return redirect(w, r, signInPath+"?"+url.Values{"next": {r.URL.RequestURI()}}.Encode())
		case !r.session.Operator.May(role):
			c.Logger.Warn("an operator lacks the role for a request", "route", r.Pattern, "by", r.session.Operator.Name)
			return errViewer
		case posted && subtle.ConstantTimeCompare([]byte(r.PostForm.Get("csrf")), []byte(r.session.CSRF)) != 1:
			return errStaleForm
		}
		return serve(w, r)
	})
}

func redirect(w http.ResponseWriter, r request, to string) error {
	http.Redirect(w, r.Request, to, http.StatusSeeOther)
	return nil
}
