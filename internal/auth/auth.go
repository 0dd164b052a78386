// Package auth authenticates platforms and operators, and gives operators their role.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
)

// ErrRefused means that credentials are missing or wrong.
var ErrRefused = errors.New("the credentials are missing or wrong")

// Check is one way to authenticate a request. It returns nil for valid credentials and ErrRefused for missing
// or wrong ones. Any other error means that the credentials could not be checked.
type Check func(*http.Request) error

func refuseUnless(valid bool) error {
	if !valid {
		return ErrRefused
	}
	return nil
}

// matchSecret returns a constant-time comparison with a secret. It compares digests, so the timing reveals
// neither the secret's content nor its length.
func matchSecret(right string) func(string) bool {
	wanted := sha256.Sum256([]byte(right))
	return func(sent string) bool {
		got := sha256.Sum256([]byte(sent))
		return subtle.ConstantTimeCompare(got[:], wanted[:]) == 1
	}
}

// Bearer returns a request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
