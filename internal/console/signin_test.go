package console_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/keyring"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestSigningInLeadsToThePageAskedForAndNeverElsewhere(t *testing.T) {
	w := newWorld(t).Start()
	v := stranger(w)
	form := v.page(v.get("/?state=failed").location())
	assert.Contains(t, form, `name="next" value="/?state=failed"`)
	assert.NotContains(t, form, "single sign-on")
	assert.Equal(t, http.StatusNotFound, v.get("/sign-in/oidc").Status)

	for _, token := range []string{"", "not-the-token"} {
		refused := v.signIn(token, "/")
		assert.Equal(t, http.StatusForbidden, refused.Status)
		assert.Contains(t, refused.Body, "That token is wrong")
		assert.Empty(t, refused.Cookies)
	}
	assert.Equal(t, "/?state=failed", v.signIn(" "+harness.Secrets.AdminToken+"\n", "/?state=failed").location())
	for _, next := range []string{"", "https://other.example", "//other.example", `/\other.example`, "/\t/other.example", "javascript:alert(1)"} {
		assert.Equal(t, "/", v.signIn(harness.Secrets.AdminToken, next).location(), next)
		assert.Equal(t, "/", v.get("/sign-in?next="+url.QueryEscape(next)).location(), next)
	}

	assert.Equal(t, "/sign-in", v.post("/sign-out", v.form()).location())
	assert.False(t, v.isSignedIn())
	assert.NotContains(t, w.Log(), harness.Secrets.AdminToken)
}

func TestTheSessionCookieIsSealedAndConfined(t *testing.T) {
	w := newWorld(t).Start()
	cookie := stranger(w).signIn(harness.Secrets.AdminToken, "/").Cookies[0]
	assert.True(t, cookie.HttpOnly)
	assert.False(t, cookie.Secure)
	assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	assert.InDelta(t, (8 * time.Hour).Seconds(), cookie.MaxAge, 60)

	v := stranger(w)
	for value, valid := range map[string]bool{cookie.Value: true, cookie.Value[:len(cookie.Value)-4]: false, "first:": false, "nonsense": false} {
		v.header.Set("Cookie", cookie.Name+"="+value)
		assert.Equal(t, valid, v.isSignedIn(), value)
	}

	proxied := stranger(w)
	proxied.header.Set("X-Forwarded-Proto", "https")
	cookie = proxied.signIn(harness.Secrets.AdminToken, "/").Cookies[0]
	assert.True(t, cookie.Secure)
	assert.Equal(t, "__Host-trellis-session", cookie.Name)
}

func TestASessionOutlivesItsProcessButNotItsTokenOrKey(t *testing.T) {
	w := newWorld(t).Start()
	boss, viewer := admin(w), signedIn(w, harness.Secrets.ViewerToken)
	second := keyring.Generate("second")

	w.Config.Secrets.EncryptionKeys, w.Config.Secrets.AdminToken = second+","+harness.Secrets.EncryptionKeys, "a-new-admin-token"
	w.Start()
	assert.False(t, boss.isSignedIn())
	assert.True(t, viewer.isSignedIn())

	later := signedIn(w, harness.Secrets.ViewerToken)
	w.Config.Secrets.EncryptionKeys = second
	w.Start()
	assert.False(t, viewer.isSignedIn())
	assert.True(t, later.isSignedIn())

	w.Config.Secrets.ViewerToken = ""
	w.Start()
	assert.False(t, later.isSignedIn())
}

const consoleURL = "http://console.example"

func withIssuer(w *harness.World, clientSecret string) *harness.Issuer {
	issuer, oidc := harness.NewIssuer(w.T), &w.Config.AdminOIDC
	oidc.Issuer, oidc.ClientID, oidc.CA = issuer.URL, "trellis", filepath.Join(w.T.TempDir(), "ca.pem")
	oidc.AdminGroups, oidc.ViewerGroups = []string{"operators"}, []string{"support"}
	w.Config.ConsoleURL, w.Config.Secrets.AdminOIDCClientSecret = consoleURL+"/", clientSecret
	require.NoError(w.T, os.WriteFile(oidc.CA, []byte(issuer.CA), 0o600))
	w.Start()
	return issuer
}

// approved goes to the issuer, and returns the path that it sends the visitor back to.
func (v *visitor) approved(issuer *harness.Issuer, claims harness.Claims) string {
	back := issuer.Approve(v.get("/sign-in/oidc?next=/?plan=aws").location(), v.w.Config.Secrets.AdminOIDCClientSecret, claims)
	path, found := strings.CutPrefix(back, consoleURL)
	require.True(v.w.T, found, back)
	return path
}

func TestOperatorsSignInAtTheirIssuer(t *testing.T) {
	for name, clientSecret := range map[string]string{"public client": "", "confidential client": "secret-of-the-client"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			issuer := withIssuer(w, clientSecret)
			v := stranger(w)
			assert.Contains(t, v.page("/sign-in"), `href="`+consoleURL+`/sign-in/oidc?next=%2F"`)

			back := v.approved(issuer, harness.Claims{Subject: "42", Email: "ada@example.com", Groups: []string{"operators"}})
			reply := v.get(back)
			require.Equal(t, "/?plan=aws", reply.location(), reply.Body)
			assert.InDelta(t, time.Hour.Seconds(), reply.Cookies[1].MaxAge, 60, "it ends with the ID token")
			assert.Regexp(t, `ada@example.com \(42\)</bdi>\s+<span class="tag">admin<`, v.page("/"))
			assert.Equal(t, http.StatusForbidden, v.get(back).Status, "an attempt is good once")

			w.Config.AdminOIDC.AdminGroups = []string{"others"}
			w.Start()
			assert.False(t, v.isSignedIn())
		})
	}
}

func TestASignInThatIsNotThisBrowsersOrHasNoRoleIsRefused(t *testing.T) {
	w := newWorld(t)
	issuer, ada := withIssuer(w, ""), harness.Claims{Subject: "ada", Groups: []string{"operators"}}
	const refused = "The issuer did not sign you in"
	for name, c := range map[string]struct {
		back func(*visitor) string
		says string
	}{
		"no attempt":    {func(*visitor) string { return stranger(w).approved(issuer, ada) }, "began in another browser"},
		"another state": {func(v *visitor) string { return v.approved(issuer, ada) + "x" }, refused},
		"another's code": {func(v *visitor) string {
			code, _, _ := strings.Cut(stranger(w).approved(issuer, ada), "&")
			_, state, _ := strings.Cut(v.approved(issuer, ada), "&")
			return code + "&" + state
		}, refused},
		"another nonce": {func(v *visitor) string {
			return v.approved(issuer, harness.Claims{Subject: "ada", Groups: ada.Groups, Nonce: "other"})
		}, refused},
		"another audience": {func(v *visitor) string {
			return v.approved(issuer, harness.Claims{Subject: "ada", Groups: ada.Groups, Audience: "other"})
		}, refused},
		"declined": {func(v *visitor) string { return v.approved(issuer, ada) + "&error=access_denied" }, refused},
		"no group": {func(v *visitor) string { return v.approved(issuer, harness.Claims{Subject: "eve"}) }, "is in neither"},
	} {
		v := stranger(w)
		reply := v.get(c.back(v))
		assert.Equal(t, http.StatusForbidden, reply.Status, name)
		assert.Contains(t, reply.Body, c.says, name)
		assert.False(t, v.isSignedIn(), name)
	}

	v := stranger(w)
	back := v.approved(issuer, ada)
	issuer.Close()
	assert.Equal(t, http.StatusServiceUnavailable, v.get(back).Status)
	assert.True(t, admin(w).isSignedIn(), "the broker's own token needs no issuer")
}

func TestASessionEndsWithAPastedTokenWhateverTheBrowserKeeps(t *testing.T) {
	w := newWorld(t)
	issuer := withIssuer(w, "")
	token := issuer.Token(harness.Claims{Subject: "sam", Audience: "trellis", Groups: []string{"support"}, Expiry: time.Now().Unix() + 4})
	cookie, v := stranger(w).signIn(token, "/").Cookies[0], stranger(w)
	v.header.Set("Cookie", cookie.Name+"="+cookie.Value)
	assert.Contains(t, v.page("/"), `<span class="tag">viewer<`)
	harness.Until(t, "the session has ended", func() bool { return v.get("/sign-in").Status == http.StatusOK })
}
