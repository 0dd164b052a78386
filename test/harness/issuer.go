package harness

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// Issuer is an OIDC issuer on loopback.
type Issuer struct {
	*httptest.Server
	// CA is the PEM certificate that its TLS is checked against.
	CA  string
	key *rsa.PrivateKey
	t   testing.TB

	mu     sync.Mutex
	grants map[string]grant
}

// grant is what an authorization code stands for.
type grant struct {
	request      url.Values
	clientSecret string
	idToken      string
}

// NewIssuer starts an issuer that lasts as long as the test.
func NewIssuer(t testing.TB) *Issuer {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	handler := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	issuer, mux := &Issuer{key: key, t: t, grants: map[string]grant{}}, http.NewServeMux()
	mux.Handle("/", handler)
	mux.HandleFunc("POST /token", issuer.exchange)
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	handler.SetIssuer(server.URL)
	issuer.Server, issuer.CA = server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return issuer
}

// Claims is a token's content. Issuer and Expiry default to this issuer and an hour from now.
type Claims struct {
	Issuer   string          `json:"iss"`
	Subject  string          `json:"sub"`
	Audience string          `json:"aud"`
	Expiry   int64           `json:"exp"`
	Scope    json.RawMessage `json:"scope,omitempty"`
	Email    string          `json:"email,omitempty"`
	Groups   []string        `json:"groups,omitempty"`
	Nonce    string          `json:"nonce,omitempty"`
}

// Token signs claims.
func (i *Issuer) Token(claims Claims) string {
	if claims.Issuer == "" {
		claims.Issuer = i.URL
	}
	if claims.Expiry == 0 {
		claims.Expiry = time.Now().Add(time.Hour).Unix()
	}
	encoded, err := json.Marshal(claims)
	require.NoError(i.t, err)
	return oidctest.SignIDToken(i.key, "key", oidc.RS256, string(encoded))
}

// Approve plays a person who signs in at the address that a client sent them to, and returns where
// they are sent back. Audience and Nonce default to the request's. The code is good once, with the
// PKCE verifier and clientSecret.
func (i *Issuer) Approve(address, clientSecret string, claims Claims) string {
	i.t.Helper()
	parsed, err := url.Parse(address)
	require.NoError(i.t, err)
	request, code := parsed.Query(), rand.Text()
	require.Equal(i.t, i.URL+"/auth", "https://"+parsed.Host+parsed.Path)
	require.Equal(i.t, "code", request.Get("response_type"))
	require.Equal(i.t, "S256", request.Get("code_challenge_method"))
	claims.Audience, claims.Nonce = cmp.Or(claims.Audience, request.Get("client_id")), cmp.Or(claims.Nonce, request.Get("nonce"))
	i.mu.Lock()
	defer i.mu.Unlock()
	i.grants[code] = grant{request, clientSecret, i.Token(claims)}
	return request.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {request.Get("state")}}.Encode()
}

func (i *Issuer) exchange(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	granted, known := i.grants[r.PostFormValue("code")]
	delete(i.grants, r.PostFormValue("code"))
	i.mu.Unlock()
	id, secret, _ := r.BasicAuth()
	w.Header().Set("Content-Type", "application/json")
	if !known || cmp.Or(id, r.PostFormValue("client_id")) != granted.request.Get("client_id") ||
		cmp.Or(secret, r.PostFormValue("client_secret")) != granted.clientSecret ||
		r.PostFormValue("redirect_uri") != granted.request.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != granted.request.Get("code_challenge") {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	fmt.Fprintf(w, `{"access_token":"unused","token_type":"Bearer","id_token":%q}`, granted.idToken)
}
