package console

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// cookie is one that holds a T, sealed with the keyring so that every replica can read it and nobody else.
type cookie[T any] struct{ name string }

// envelope has the end of a cookie's life, since a browser need not heed Max-Age.
type envelope[T any] struct {
	Value T         `json:"value"`
	Ends  time.Time `json:"ends"`
}

// overHTTPS reports whether the browser used HTTPS, which a proxy ends before the admin port.
func (c *console) overHTTPS(r *http.Request) bool {
	forwarded, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return strings.EqualFold(forwarded, "https") || strings.EqualFold(c.URL, "https://"+r.Host)
}

// blank returns the cookie with no value. SameSite is Lax so that it comes along from the issuer and from a link in an alert.
func (k cookie[T]) blank(c *console, r *http.Request) *http.Cookie {
	blank := &http.Cookie{Name: k.name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.overHTTPS(r)} //nolint:gosec // a port-forward has no HTTPS
	if blank.Secure {
		blank.Name = "__Host-" + k.name // which a sibling domain cannot set
	}
	return blank
}

func (k cookie[T]) set(c *console, w http.ResponseWriter, r *http.Request, value T, ends time.Time) error {
	plain, err := json.Marshal(envelope[T]{value, ends})
	if err != nil {
		return err
	}
	keyName, sealed := c.Keys.Seal(plain, "cookie "+k.name)
	sent := k.blank(c, r)
	sent.Value, sent.MaxAge = keyName+":"+base64.RawURLEncoding.EncodeToString(sealed), max(1, int(time.Until(ends).Seconds()))
	http.SetCookie(w, sent)
	return nil
}

// get returns nil unless the request has the cookie, unaltered and in date.
func (k cookie[T]) get(c *console, r *http.Request) *T {
	received, err := r.Cookie(k.blank(c, r).Name)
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
	sent := k.blank(c, r)
	sent.MaxAge = -1
	http.SetCookie(w, sent)
}
