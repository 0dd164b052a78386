package auth

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const issuerTimeout = 5 * time.Second

// Issuer checks OAuth2 bearer tokens against an OIDC issuer's keys.
type Issuer struct {
	URL, Audience, Scope string
	// Client reaches the issuer; nil means the default one.
	Client *http.Client

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	endpoint oauth2.Endpoint
}

// TrustOnly has the issuer's certificate checked against the authorities in pem, and not the system's.
func (i *Issuer) TrustOnly(pem []byte) error {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return errors.New("holds no PEM certificate")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	i.Client = &http.Client{Transport: transport}
	return nil
}

// withClient returns a context in which go-oidc and oauth2 use the issuer's client.
func (i *Issuer) withClient(ctx context.Context) context.Context {
	client := http.Client{Timeout: issuerTimeout}
	if i.Client != nil {
		client.Transport = i.Client.Transport
	}
	return oidc.ClientContext(ctx, &client)
}

// Discover reads the issuer's configuration, unless it has been read already.
func (i *Issuer) Discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	i.mu.Lock()
	verifier := i.verifier
	i.mu.Unlock()
	if verifier != nil {
		return verifier, nil
	}
	provider, err := oidc.NewProvider(i.withClient(ctx), i.URL)
	if err != nil {
		return nil, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.verifier = provider.Verifier(&oidc.Config{ClientID: i.Audience})
	i.endpoint = provider.Endpoint()
	return i.verifier, nil
}

// verify checks a token's signature, issuer, expiry and audience.
func (i *Issuer) verify(ctx context.Context, raw string) (*oidc.IDToken, error) {
	if raw == "" {
		return nil, ErrRefused
	}
	verifier, err := i.Discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("the token issuer cannot be reached: %w", err)
	}
	token, err := verifier.Verify(ctx, raw)
	if err != nil && strings.Contains(err.Error(), "fetching keys") { // go-oidc has no type for this
		return nil, errors.New("the token issuer's keys cannot be fetched")
	}
	if err != nil {
		return nil, ErrRefused
	}
	return token, nil
}

// Check accepts a valid token that has the scope.
func (i *Issuer) Check(r *http.Request) error {
	token, err := i.verify(r.Context(), Bearer(r))
	if err != nil {
		return err
	}
	var claims Claims
	return refuseUnless(token.Claims(&claims) == nil && claims.hasScope(i.Scope))
}

// scopes is a claim that some issuers write as a list, and others as a space-separated string.
type scopes []string

func (s *scopes) UnmarshalJSON(encoded []byte) error {
	var words string
	if json.Unmarshal(encoded, &words) == nil {
		*s = strings.Fields(words)
		return nil
	}
	return json.Unmarshal(encoded, (*[]string)(s))
}

// CodeFlow gets a person's ID token through their browser, by the authorization-code flow with PKCE.
type CodeFlow struct {
	// Issuer.Audience is used as the client id.
	Issuer *Issuer
	// ClientSecret is empty for a public client.
	ClientSecret, RedirectURL string
	Scopes                    []string
}

// Attempt holds the secrets of one sign-in. The caller must keep it private and tied to one browser from Begin
// to Finish.
type Attempt struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
}

// Begin starts a sign-in, and returns the issuer's URL to redirect the browser to.
func (f *CodeFlow) Begin(ctx context.Context) (string, Attempt, error) {
	config, err := f.config(ctx)
	if err != nil {
		return "", Attempt{}, err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	address := config.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier))
	return address, attempt, nil
}

// Finish exchanges the authorization code for an ID token. The error wraps ErrRefused if the state or nonce
// does not match the attempt, or if the issuer rejects the code.
func (f *CodeFlow) Finish(ctx context.Context, attempt Attempt, state, code string) (string, error) {
	if !matchSecret(attempt.State)(state) {
		return "", fmt.Errorf("the state is not this browser's: %w", ErrRefused)
	}
	config, err := f.config(ctx)
	if err != nil {
		return "", err
	}
	tokens, err := config.Exchange(f.Issuer.withClient(ctx), code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return "", exchangeError(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := f.Issuer.verify(ctx, raw)
	if err != nil {
		return "", fmt.Errorf("the ID token: %w", err)
	}
	if !matchSecret(attempt.Nonce)(token.Nonce) {
		return "", fmt.Errorf("the ID token's nonce is not this browser's: %w", ErrRefused)
	}
	return raw, nil
}

// exchangeError tells a rejected code from an outage. It leaves out the text of the issuer's response,
// which may quote the request and its secrets.
func exchangeError(err error) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !answered:
		return fmt.Errorf("the token issuer cannot be reached: %w", err)
	case answer.Response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("the token issuer answers %d", answer.Response.StatusCode)
	default:
		return fmt.Errorf("the token issuer answers %q: %w", answer.ErrorCode, ErrRefused)
	}
}

func (f *CodeFlow) config(ctx context.Context) (*oauth2.Config, error) {
	if _, err := f.Issuer.Discover(ctx); err != nil {
		return nil, fmt.Errorf("the token issuer cannot be reached: %w", err)
	}
	f.Issuer.mu.Lock()
	defer f.Issuer.mu.Unlock()
	config := &oauth2.Config{
		ClientID:     f.Issuer.Audience,
		ClientSecret: f.ClientSecret,
		Endpoint:     f.Issuer.endpoint,
		RedirectURL:  f.RedirectURL,
		Scopes:       f.Scopes,
	}
	if f.ClientSecret == "" {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	if !slices.Contains(f.Scopes, oidc.ScopeOpenID) {
		config.Scopes = append([]string{oidc.ScopeOpenID}, f.Scopes...)
	}
	return config, nil
}
