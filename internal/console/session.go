package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/trellis-broker/trellis/internal/auth"
)

const maxSession = 8 * time.Hour

var sessionCookie = cookie[session]{"trellis-session"}

// session is an operator who has signed in. It lives in a cookie alone, and holds no token.
type session struct {
	Operator auth.Operator `json:"operator"`
	// CSRF is in each of the session's forms.
	CSRF string `json:"csrf"`
	// Grounds is a digest of the settings that let the operator in. The session ends when they change.
	Grounds []byte `json:"grounds"`
}

func (c *console) beginSession(w http.ResponseWriter, r request, who auth.Operator) error {
	s := session{Operator: who, CSRF: rand.Text()}
	s.Grounds = c.grounds(s)
	ends := time.Now().Add(maxSession)
	if !who.Expires.IsZero() && who.Expires.Before(ends) {
		ends = who.Expires
	}
	c.Logger.Info("an operator signed in to the console", "by", who.Name, "role", who.Role)
	return sessionCookie.set(c, w, r.Request, s, ends)
}

func (c *console) sessionOf(r *http.Request) *session {
	if s := sessionCookie.get(c, r); s != nil && hmac.Equal(s.Grounds, c.grounds(*s)) {
		return s
	}
	return nil
}

func (c *console) grounds(s session) []byte {
	digest, o := hmac.New(sha256.New, []byte(s.CSRF)), c.Operators
	switch static := s.Operator.Expires.IsZero(); {
	case static && s.Operator.Role == auth.Admin:
		fmt.Fprintf(digest, "admin %q", o.AdminToken)
	case static:
		fmt.Fprintf(digest, "viewer %q", o.ViewerToken)
	case o.Issuer != nil:
		fmt.Fprintf(digest, "issuer %q %q %q %q %q", o.Issuer.URL, o.Issuer.Audience, o.GroupsClaim, o.AdminGroups, o.ViewerGroups)
	}
	return digest.Sum(nil)
}
