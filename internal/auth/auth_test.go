package auth_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/auth"
)

func requestWith(authorization string) *http.Request {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("Authorization", authorization)
	return request
}

// assertUndecided checks for an error that is no refusal, which callers turn into a 503 and not a 401.
func assertUndecided(t *testing.T, err error) {
	t.Helper()
	assert.Error(t, err)
	assert.NotErrorIs(t, err, auth.ErrRefused)
	assert.NotErrorIs(t, err, auth.ErrNoRole)
}

func TestBearerReturnsOnlyABearerToken(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]string{
		"Bearer abc":    "abc",
		"bearer abc":    "abc",
		"Bearer   abc ": "abc",
		"Bearer":        "",
		"Bearerabc":     "",
		"Basic abc":     "",
		"":              "",
	} {
		assert.Equal(t, want, auth.Bearer(requestWith(header)), header)
	}
}
