package platforms_test

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/platforms"
	"github.com/trellis-broker/trellis/test/harness"
)

// site is a directory with a platforms file.
type site struct {
	platforms.Options
	t *testing.T
}

func newSite(t *testing.T, text string) *site {
	builtin, err := catalog.Load("")
	require.NoError(t, err)
	s := &site{t: t, Options: platforms.Options{
		Default: platforms.Credentials{Passwords: []platforms.Password{{Username: "own", Password: "pass:word"}}},
		File:    filepath.Join(t.TempDir(), "platforms.yaml"), Catalog: builtin, Logger: slog.New(slog.DiscardHandler),
	}}
	s.write("platforms.yaml", text)
	s.write("old", "old password\n")
	s.write("new", "new password\r\n")
	return s
}

func (s *site) write(name, content string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(filepath.Dir(s.File), name), []byte(content), 0o600))
}

func (s *site) open() *platforms.Registry {
	registry, err := platforms.NewRegistry(s.Options)
	require.NoError(s.t, err)
	return registry
}

func withPassword(username, password string) *http.Request {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.SetBasicAuth(username, password)
	return request
}

// whoIs returns the name of a request's platform, or "" if its credentials are refused.
func whoIs(t *testing.T, registry *platforms.Registry, request *http.Request) string {
	t.Helper()
	platform, err := registry.Identify(request)
	if err != nil {
		assert.ErrorIs(t, err, auth.ErrRefused)
	}
	return platform.Name
}

const (
	oldPair = "{username: cf, passwordFile: old}"
	newPair = "{username: cf, passwordFile: new}"
)

func cfWith(pairs string) string { return "platforms: [{name: cf, basic: [" + pairs + "]}]" }

func TestAPairIdentifiesOnlyItsOwnPlatform(t *testing.T) {
	registry := newSite(t, cfWith(oldPair)).open()
	for pair, want := range map[[2]string]string{
		{"own", "pass:word"}: "default", {"cf", "old password"}: "cf",
		{"own", "pass"}: "", {"own", ""}: "", {"Own", "pass:word"}: "", {"cf", "pass:word"}: "", {"", ""}: "",
	} {
		assert.Equal(t, want, whoIs(t, registry, withPassword(pair[0], pair[1])), pair)
	}
	for _, header := range []string{"", "Basic", "Basic not-base64", "Bearer pass:word"} {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("Authorization", header)
		assert.Empty(t, whoIs(t, registry, request), header)
	}
}

func TestPasswordsAreRotatedAndRevokedWithoutARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, cfWith(oldPair))
		registry := s.open()
		acceptedAfter := func(file, content string) (accepted []string) {
			s.write(file, content)
			time.Sleep(time.Second)
			for _, password := range []string{"old password", "new password", "newer password"} {
				if whoIs(t, registry, withPassword("cf", password)) == "cf" {
					accepted = append(accepted, password)
				}
			}
			return accepted
		}
		assert.Equal(t, []string{"old password", "new password"}, acceptedAfter("platforms.yaml", cfWith(oldPair+","+newPair)))
		assert.Equal(t, []string{"old password", "new password"}, acceptedAfter("platforms.yaml", "platforms: [{nam"))
		assert.ErrorContains(t, registry.Problem(), "platforms.yaml")
		assert.Equal(t, []string{"old password", "newer password"}, acceptedAfter("new", "newer password"))
		assert.Equal(t, []string{"newer password"}, acceptedAfter("old", ""), "an emptied file revokes its password")
		assert.ErrorContains(t, registry.Problem(), "old is empty")
		assert.Equal(t, []string{"newer password"}, acceptedAfter("platforms.yaml", cfWith(newPair)))
		assert.NoError(t, registry.Problem())
		assert.Empty(t, acceptedAfter("platforms.yaml", "platforms: []"))
	})
}

func TestAMistakeInTheFileIsNamedWithItsLine(t *testing.T) {
	const oidc = "oidc: {issuer: https://a.example, audience: a, scope: s}"
	for entries, want := range map[string]string{
		"{name: CF}":               ":2: platforms[0].name: must be at most 63 lower-case",
		"{name: cf}, {name: cf}":   "platforms[1].name: is in the list twice",
		"{name: cf, plan: [aws]}":  `did you mean "plans"?`,
		"{name: cf, plans: [asw]}": `did you mean "aws"?`,
		"{name: cf, basic: [{username: cf, password: hush}]}":          "passwordFile",
		"{name: cf, basic: [{username: cf, passwordFile: no}]}":        "platform cf: passwordFile: open",
		"{name: cf, basic: [{username: a:b, passwordFile: old}]}":      "must not hold a colon",
		"{name: cf, basic: [{username: own, passwordFile: old}]}":      "identifies the platform default already",
		"{name: cf, platformRegions: ['eu ']}":                         "platformRegions[0]: begins or ends with white space",
		"{name: cf, clientSubjects: [cf]}":                             "needs --tls-client-ca",
		"{name: cf, oidc: {issuer: a.example, audience: a, scope: s}}": "oidc.issuer: must be a URL",
		"{name: a, " + oidc + "}, {name: b, " + oidc + "}":             "platforms[1].oidc: identifies the platform a already",
	} {
		_, err := platforms.NewRegistry(newSite(t, "platforms:\n  ["+entries+"]").Options)
		require.ErrorContains(t, err, want, entries)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestACertificateBelongsToThePlatformThatListsIt(t *testing.T) {
	s := newSite(t, `platforms: [{name: cf, clientSubjects: [cf]}, {name: btp, clientSubjects: ["CN=sm,O=Example"]}]`)
	s.VerifiesCertificates = true
	registry := s.open()
	for want, subjects := range map[string][]pkix.Name{
		"cf":  {{CommonName: "cf"}, {CommonName: "cf", Organization: []string{"Example"}}},
		"btp": {{CommonName: "sm", Organization: []string{"Example"}}},
		"":    {{CommonName: "sm"}, {CommonName: "removed"}},
	} {
		for _, subject := range subjects {
			request := httptest.NewRequest(http.MethodGet, "/", nil)
			request.TLS = &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{{Subject: subject}}}}
			assert.Equal(t, want, whoIs(t, registry, request), subject)
		}
	}
	s.write("platforms.yaml", cfWith(oldPair))
	_, err := platforms.NewRegistry(s.Options)
	assert.ErrorContains(t, err, "must be listed")
}

func TestWrongPasswordsCountEvenBesideAGoodCertificate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, "platforms: [{name: btp, clientSubjects: [sm]}]")
		s.VerifiesCertificates = true
		registry := s.open()
		for range 20 {
			guess := withPassword("own", "guess")
			guess.TLS = &tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{{Subject: pkix.Name{CommonName: "sm"}}}}}
			assert.Equal(t, "btp", whoIs(t, registry, guess))
		}
		_, err := registry.Identify(withPassword("own", "guess"))
		assert.ErrorIs(t, err, auth.ErrThrottled)
	})
}

func TestATokenBelongsToOnePlatformAndAnIssuersOutageToItsOwn(t *testing.T) {
	shared, down := harness.NewIssuer(t), harness.NewIssuer(t)
	s := newSite(t, fmt.Sprintf(`platforms:
  - {name: down, oidc: {issuer: %[2]q, audience: trellis, scope: a, caFile: ca}}
  - {name: a, oidc: {issuer: %[1]q, audience: trellis, scope: a, caFile: ca}}
  - {name: b, oidc: {issuer: %[1]q, audience: trellis, scope: b, caFile: ca}}`, shared.URL, down.URL))
	s.write("ca", shared.CA)
	down.Close()
	registry := s.open()
	withToken := func(signer *harness.Issuer, issuer, scope string) *http.Request {
		token := signer.Token(harness.Claims{Issuer: issuer, Audience: "trellis", Scope: json.RawMessage(`"` + scope + `"`)})
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("Authorization", "Bearer "+token)
		return request
	}
	for scope, want := range map[string]string{"a": "a", "openid b": "b", "a b": "", "c": ""} {
		assert.Equal(t, want, whoIs(t, registry, withToken(shared, "", scope)), scope)
	}
	assert.Empty(t, whoIs(t, registry, withToken(down, shared.URL, "a")), "another issuer's signature")
	_, err := registry.Identify(withToken(down, "", "a"))
	require.Error(t, err)
	assert.NotErrorIs(t, err, auth.ErrRefused)
}
