package auth

import (
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Claims is what a platform's bearer token says about itself.
type Claims struct {
	Issuer   string       `json:"iss"`
	Audience jwt.Audience `json:"aud"`
	Scope    scopes       `json:"scope"`
	SCP      scopes       `json:"scp"`
}

func (c Claims) hasScope(scope string) bool {
	return slices.Contains(c.Scope, scope) || slices.Contains(c.SCP, scope)
}

var signatureAlgorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.ES256, jose.ES384, jose.ES512, jose.PS256, jose.PS384, jose.PS512, jose.EdDSA,
}

// UnverifiedClaims reads a token without checking it, to choose the issuer that checks it.
// It reports false for anything but a signed JWT.
func UnverifiedClaims(raw string) (claims Claims, isJWT bool) {
	token, err := jwt.ParseSigned(raw, signatureAlgorithms)
	if err != nil {
		return Claims{}, false
	}
	_ = token.UnsafeClaimsWithoutVerification(&claims) // claims that cannot be read match no issuer
	return claims, true
}

// Guessable reports whether a bearer token is of a kind that could be found by trying. A signed one is not.
func Guessable(token string) bool {
	_, isJWT := UnverifiedClaims(token)
	return token != "" && !isJWT
}

// Matches reports whether Check would accept a token with these claims, if its signature and expiry are in order.
func (i *Issuer) Matches(claims Claims) bool {
	return claims.Issuer == i.URL && claims.Audience.Contains(i.Audience) && claims.hasScope(i.Scope)
}
