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

// session is an operator who has signed in. It is stored only in a cookie, and holds no token.
type session struct {
	Operator auth.Operator `json:"operator"`
	// CSRF is in each of the session's forms.
	CSRF string `json:"csrf"`
	// SettingsDigest covers the settings that let the operator sign in. The session ends when they change.
	SettingsDigest []byte `json:"grounds"`
}

func (c *console) beginSession(w http.ResponseWriter, r request, who auth.Operator) error {
	s := session{Operator: who, CSRF: rand.Text()}
	s.SettingsDigest = c.settingsDigest(s)
	ends := time.Now().Add(maxSession)
	if !who.Expires.IsZero() && who.Expires.Before(ends) {
		ends = who.Expires
	}
	c.Logger.Info("an operator signed in to the console", "by", who.Name, "role", who.Role)
	return sessionCookie.set(c, w, r.Request, s, ends)
}

func (c *console) sessionOf(r *http.Request) *session {
	s := sessionCookie.get(c, r)
	if s != nil && hmac.Equal(s.SettingsDigest, c.settingsDigest(*s)) {
		return s
	}
	return nil
}

func (c *console) settingsDigest(s session) []byte {
	digest := hmac.New(sha256.New, []byte(s.CSRF))
	o := c.Operators
	static := s.Operator.Expires.IsZero()
	switch {
	case static && s.Operator.Role == auth.Admin:
		fmt.Fprintf(digest, "admin %q", o.AdminToken)
	case static:
		fmt.Fprintf(digest, "viewer %q", o.ViewerToken)
	case o.Issuer != nil:
		fmt.Fprintf(digest, "issuer %q %q %q %q %q", o.Issuer.URL, o.Issuer.Audience, o.GroupsClaim, o.AdminGroups,
			o.ViewerGroups)
	}
	return digest.Sum(nil)
}
