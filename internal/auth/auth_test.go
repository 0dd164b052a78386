package auth_test

import (
	"errors"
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

func TestBasicAcceptsOnlyItsOwnPair(t *testing.T) {
	t.Parallel()
	check := auth.Basic("platform", "pass:word")
	for name, c := range map[string]struct {
		username, password string
		want               error
	}{
		"the right pair":           {"platform", "pass:word", nil},
		"a wrong password":         {"platform", "other", auth.ErrRefused},
		"a prefix of the password": {"platform", "pass", auth.ErrRefused},
		"no password":              {"platform", "", auth.ErrRefused},
		"a wrong user":             {"Platform", "pass:word", auth.ErrRefused},
	} {
		request := requestWith("")
		request.SetBasicAuth(c.username, c.password)
		assert.ErrorIs(t, check(request), c.want, name)
	}
	for _, header := range []string{"", "Basic", "Basic not-base64", "Bearer pass:word"} {
		assert.ErrorIs(t, check(requestWith(header)), auth.ErrRefused, header)
	}
}

func TestBasicWithAnEmptyPairRefusesARequestWithoutCredentials(t *testing.T) {
	t.Parallel()
	assert.ErrorIs(t, auth.Basic("", "")(requestWith("")), auth.ErrRefused)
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

func TestAnyReturnsTheFirstResultThatIsNoRefusal(t *testing.T) {
	t.Parallel()
	errDown := errors.New("the issuer is down")
	for name, c := range map[string]struct {
		results []error
		want    error
	}{
		"no checks":                 {nil, auth.ErrRefused},
		"all refuse":                {[]error{auth.ErrRefused, auth.ErrRefused}, auth.ErrRefused},
		"the last accepts":          {[]error{auth.ErrRefused, nil}, nil},
		"accepted before an outage": {[]error{nil, errDown}, nil},
		"refused before an outage":  {[]error{auth.ErrRefused, errDown}, errDown},
	} {
		var checks []auth.Check
		for _, result := range c.results {
			checks = append(checks, func(*http.Request) error { return result })
		}
		assert.ErrorIs(t, auth.Any(checks...)(requestWith("")), c.want, name)
	}
}
