package platforms

import (
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"

	"github.com/trellis-broker/trellis/internal/auth"
)

// Credentials are the ways in which one platform can authenticate.
type Credentials struct {
	Passwords []Password
	// Issuer may be nil.
	Issuer         *auth.Issuer
	ClientSubjects []string
	// AnyCertificate accepts every client certificate that the TLS handshake has verified.
	AnyCertificate bool
}

// Password is one pair for Basic authentication.
type Password struct{ Username, Password string }

// digest is the key under which a pair is looked up, so that the time taken reveals nothing about a password.
func (p Password) digest() [sha256.Size]byte {
	return sha256.Sum256([]byte(p.Username + ":" + p.Password))
}

// directory finds the platform that a request's credentials belong to. It does not change once it is in use.
type directory struct {
	platforms      []*Platform
	byPassword     map[[sha256.Size]byte]*Platform
	bySubject      map[string]*Platform
	anyCertificate *Platform
	issuers        []platformIssuer
	// problem is what could not be read, or nil.
	problem error
}

type platformIssuer struct {
	issuer   *auth.Issuer
	platform *Platform
}

func newDirectory() *directory {
	return &directory{byPassword: map[[sha256.Size]byte]*Platform{}, bySubject: map[string]*Platform{}}
}

// platform returns the platform of a name, and adds it if it is new.
func (d *directory) platform(name string) *Platform {
	i := slices.IndexFunc(d.platforms, func(p *Platform) bool { return p.Name == name })
	if i >= 0 {
		return d.platforms[i]
	}
	added := &Platform{Name: name}
	d.platforms = append(d.platforms, added)
	return added
}

func (d *directory) add(platform *Platform, credentials Credentials) {
	uses := func(method string) {
		if !slices.Contains(platform.Methods, method) {
			platform.Methods = append(platform.Methods, method)
		}
	}
	for _, pair := range credentials.Passwords {
		d.byPassword[pair.digest()] = platform
		uses("basic")
	}
	if credentials.Issuer != nil {
		d.issuers = append(d.issuers, platformIssuer{credentials.Issuer, platform})
		uses("oidc")
	}
	for _, subject := range credentials.ClientSubjects {
		d.bySubject[subject] = platform
		uses("certificate")
	}
	if credentials.AnyCertificate {
		d.anyCertificate = platform
		uses("certificate")
	}
}

// identify tries a client certificate, and then a bearer token. Its errors are those of auth.Check.
func (d *directory) identify(r *http.Request) (*Platform, error) {
	names := auth.CertificateNames(r)
	for _, name := range names {
		if platform := d.bySubject[name]; platform != nil {
			return platform, nil
		}
	}
	if len(names) > 0 && d.anyCertificate != nil {
		return d.anyCertificate, nil
	}
	return d.identifyToken(r)
}

// identifyToken asks only the issuer that a token names, so one that is down affects no other platform.
// It refuses a token that fits two platforms.
func (d *directory) identifyToken(r *http.Request) (*Platform, error) {
	claims, _ := auth.UnverifiedClaims(auth.Bearer(r))
	var found *platformIssuer
	for i, candidate := range d.issuers {
		if !candidate.issuer.Matches(claims) {
			continue
		}
		if found != nil && found.platform != candidate.platform {
			return nil, auth.ErrRefused
		}
		found = &d.issuers[i]
	}
	if found == nil {
		return nil, auth.ErrRefused
	}
	if err := found.issuer.Check(r); err != nil {
		return nil, err
	}
	return found.platform, nil
}

var errNoSubjects = errors.New("with --platforms, a client certificate must be listed to be accepted; " +
	"set --tls-client-subject or a platform's clientSubjects, or leave out --tls-client-ca")
