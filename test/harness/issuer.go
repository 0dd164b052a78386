package harness

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
)

// Issuer is an OIDC issuer on loopback.
type Issuer struct {
	*httptest.Server
	// CA is the PEM certificate that its TLS is checked against.
	CA  string
	key *rsa.PrivateKey
	t   testing.TB
}

// NewIssuer starts an issuer that lasts as long as the test.
func NewIssuer(t testing.TB) *Issuer {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	handler := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	handler.SetIssuer(server.URL)
	return &Issuer{server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), key, t}
}

// Claims is a token's content. Issuer and Expiry default to this issuer and an hour from now.
type Claims struct {
	Issuer   string          `json:"iss"`
	Subject  string          `json:"sub"`
	Audience string          `json:"aud"`
	Expiry   int64           `json:"exp"`
	Scope    json.RawMessage `json:"scope,omitempty"`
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
