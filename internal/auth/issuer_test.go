package auth_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/auth"
)

const (
	audience = "trellis"
	scope    = "broker"

	discoveryPath = "/.well-known/openid-configuration"
	keysPath      = "/keys"
	tokenPath     = "/token"
)

// claims is a token's content. Issuers differ in the names and types of claims, so it is no struct.
type claims map[string]any

// fakeIssuer is an OIDC issuer on loopback.
type fakeIssuer struct {
	*httptest.Server
	t   *testing.T
	key *ecdsa.PrivateKey

	mu        sync.Mutex
	overrides map[string]http.HandlerFunc
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func newFakeIssuer(t *testing.T) *fakeIssuer {
	fake := &fakeIssuer{t: t, key: newKey(t), overrides: map[string]http.HandlerFunc{}}
	standard := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: fake.key.Public(), KeyID: "key", Algorithm: oidc.ES256}},
		Algorithms: []string{oidc.ES256},
	}
	fake.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fake.mu.Lock()
		handler := fake.overrides[r.URL.Path]
		fake.mu.Unlock()
		if handler == nil {
			handler = standard.ServeHTTP
		}
		handler(w, r)
	}))
	t.Cleanup(fake.Close)
	standard.SetIssuer(fake.URL)
	return fake
}

// override replaces the handler of a path. Nil restores it.
func (f *fakeIssuer) override(path string, handler http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.overrides[path] = handler
}

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

// issuer returns the code under test, set up to trust this issuer.
func (f *fakeIssuer) issuer() *auth.Issuer {
	return &auth.Issuer{URL: f.URL, Audience: audience, Scope: scope, Client: f.Client()}
}

// token signs a valid token for the subject "someone", with these claims added or replaced.
func (f *fakeIssuer) token(changes claims) string { return f.tokenSignedWith(f.key, changes) }

func (f *fakeIssuer) tokenSignedWith(key *ecdsa.PrivateKey, changes claims) string {
	content := claims{"iss": f.URL, "sub": "someone", "aud": audience, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(content, changes)
	encoded, err := json.Marshal(content)
	require.NoError(f.t, err)
	return oidctest.SignIDToken(key, "key", oidc.ES256, string(encoded))
}
