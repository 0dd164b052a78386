package kube

import (
	"os"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// rotatedLifetime is the longest lifetime of a token file that is taken to be rotated automatically, as the
// kubelet does with a projected token.
const rotatedLifetime = 24 * time.Hour

var tokenAlgorithms = []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512, jose.PS256, jose.EdDSA, jose.HS256}

// CredentialsExpiry returns when the token or client certificate of config must be replaced. It returns zero
// if they do not say, or are rotated automatically. It reads their files again on each call.
func CredentialsExpiry(config *rest.Config) time.Time {
	token := contentOf(config.BearerTokenFile, []byte(config.BearerToken))
	if parsed, err := jwt.ParseSigned(strings.TrimSpace(string(token)), tokenAlgorithms); err == nil {
		var claims jwt.Claims
		if parsed.UnsafeClaimsWithoutVerification(&claims) != nil {
			return time.Time{}
		}
		expiry := claims.Expiry.Time()
		if config.BearerTokenFile != "" && expiry.Sub(claims.IssuedAt.Time()) <= rotatedLifetime {
			return time.Time{}
		}
		return expiry
	}
	if certificates, err := cert.ParseCertsPEM(contentOf(config.CertFile, config.CertData)); err == nil {
		return certificates[0].NotAfter
	}
	return time.Time{}
}

// contentOf returns a file's content, or else the inline value.
func contentOf(path string, inline []byte) []byte {
	if content, err := os.ReadFile(path); err == nil {
		return content
	}
	return inline
}
