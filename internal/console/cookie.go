package console

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// cookie holds a T. It is encrypted with the keyring, so every replica can read it and nobody else can.
type cookie[T any] struct{ name string }

// envelope carries the cookie's expiry, because a browser may ignore Max-Age.
type envelope[T any] struct {
	Value T         `json:"value"`
	Ends  time.Time `json:"ends"`
}

// overHTTPS reports whether the browser used HTTPS. TLS ends at a proxy in front of the admin port.
func (c *console) overHTTPS(r *http.Request) bool {
	forwarded, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return strings.EqualFold(forwarded, "https") || strings.EqualFold(c.URL, "https://"+r.Host)
}

// nameFor adds the __Host- prefix over HTTPS, so that a sibling domain cannot set the cookie.
func (k cookie[T]) nameFor(c *console, r *http.Request) string {
	if c.overHTTPS(r) {
		return "__Host-" + k.name
	}
	return k.name
}

// send makes the cookie Lax, so that the browser sends it after a redirect from the issuer or a link in an alert.
func (k cookie[T]) send(c *console, w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // it cannot always be Secure, since a port-forward has no HTTPS
		Name: k.nameFor(c, r), Value: value, MaxAge: seconds, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: c.overHTTPS(r),
	})
}

func (k cookie[T]) set(c *console, w http.ResponseWriter, r *http.Request, value T, ends time.Time) error {
	plain, err := json.Marshal(envelope[T]{value, ends})
	if err != nil {
		return err
	}
	keyName, sealed := c.Keys.Seal(plain, "cookie "+k.name)
	k.send(c, w, r, keyName+":"+base64.RawURLEncoding.EncodeToString(sealed), max(1, int(time.Until(ends).Seconds())))
	return nil
}

// get returns nil unless the request has the cookie, unaltered and not expired.
func (k cookie[T]) get(c *console, r *http.Request) *T {
	received, err := r.Cookie(k.nameFor(c, r))
	if err != nil {
		return nil
	}
	keyName, encoded, _ := strings.Cut(received.Value, ":")
	sealed, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	var opened envelope[T]
	plain, err := c.Keys.Open(keyName, sealed, "cookie "+k.name)
	if err != nil || json.Unmarshal(plain, &opened) != nil || !time.Now().Before(opened.Ends) {
		return nil
	}
	return &opened.Value
}

func (k cookie[T]) clear(c *console, w http.ResponseWriter, r *http.Request) {
	k.send(c, w, r, "", -1)
}
