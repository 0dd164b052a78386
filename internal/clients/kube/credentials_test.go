package kube

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

func TestCredentialsThatSomeoneMustReplaceHaveAnExpiry(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: make([]byte, 32)}, nil)
	require.NoError(t, err)
	token := func(lifetime time.Duration) string {
		signed, err := jwt.Signed(signer).Claims(jwt.Claims{IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(lifetime))}).Serialize()
		require.NoError(t, err)
		return signed
	}
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "token")
		require.NoError(t, os.WriteFile(path, []byte(content+"\n"), 0o600))
		return path
	}
	forever, err := jwt.Signed(signer).Claims(jwt.Claims{Subject: "legacy"}).Serialize()
	require.NoError(t, err)
	certificate, _, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	require.NoError(t, err)
	parsed, err := cert.ParseCertsPEM(certificate)
	require.NoError(t, err)

	for name, c := range map[string]struct {
		config rest.Config
		want   time.Time
	}{
		"an inline token":       {rest.Config{BearerToken: token(time.Hour)}, now.Add(time.Hour)},
		"a replaced token file": {rest.Config{BearerToken: token(time.Hour), BearerTokenFile: file(token(72 * time.Hour))}, now.Add(72 * time.Hour)},
		"a projected token":     {rest.Config{BearerTokenFile: file(token(time.Hour))}, time.Time{}},
		"a token with no end":   {rest.Config{BearerToken: forever}, time.Time{}},
		"an opaque token":       {rest.Config{BearerToken: "opaque"}, time.Time{}},
		"a client certificate":  {rest.Config{TLSClientConfig: rest.TLSClientConfig{CertData: certificate}}, parsed[0].NotAfter},
	} {
		assert.WithinDuration(t, c.want, CredentialsExpiry(&c.config), 0, name)
	}
}
