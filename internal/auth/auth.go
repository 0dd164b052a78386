// Package auth decides whether a request comes from whom it should.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// Check reports whether a request carries valid credentials of one kind.
type Check func(*http.Request) bool

// Any accepts a request that one of the checks accepts.
func Any(checks ...Check) Check {
	return func(r *http.Request) bool {
		for _, check := range checks {
			if check(r) {
				return true
			}
		}
		return false
	}
}

// Basic accepts one user name and password.
func Basic(username, password string) Check {
	matches := secret(username + ":" + password)
	return func(r *http.Request) bool {
		username, password, sent := r.BasicAuth()
		return sent && matches(username+":"+password)
	}
}

// Token accepts one bearer token.
func Token(token string) Check {
	matches := secret(token)
	return func(r *http.Request) bool {
		sent := bearer(r)
		return sent != "" && matches(sent)
	}
}

// secret compares digests, so that the time taken tells neither content nor length.
func secret(right string) func(string) bool {
	wanted := sha256.Sum256([]byte(right))
	return func(sent string) bool {
		got := sha256.Sum256([]byte(sent))
		return subtle.ConstantTimeCompare(got[:], wanted[:]) == 1
	}
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
