package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
)

const issuerTimeout = 5 * time.Second

// Issuer checks OAuth2 bearer tokens against an OIDC issuer's keys.
type Issuer struct {
	URL, Audience, Scope string
	// Client reaches the issuer; nil means the default one.
	Client *http.Client

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
}

// Discover reads the issuer's configuration, unless it has been read already.
func (i *Issuer) Discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	i.mu.Lock()
	verifier := i.verifier
	i.mu.Unlock()
	if verifier != nil {
		return verifier, nil
	}
	client := http.Client{Timeout: issuerTimeout}
	if i.Client != nil {
		client.Transport = i.Client.Transport
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, &client), i.URL)
	if err != nil {
		return nil, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.verifier = provider.Verifier(&oidc.Config{ClientID: i.Audience})
	return i.verifier, nil
}

// verify returns a token that the issuer signed, that is in date, and that has the audience.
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
	var claims struct {
		Scope scopes `json:"scope"`
		SCP   scopes `json:"scp"`
	}
	return accept(token.Claims(&claims) == nil && slices.Contains(slices.Concat(claims.Scope, claims.SCP), i.Scope))
}

// scopes is a claim that some issuers write as a list, and others as words in a string.
type scopes []string

func (s *scopes) UnmarshalJSON(encoded []byte) error {
	var words string
	if json.Unmarshal(encoded, &words) == nil {
		*s = strings.Fields(words)
		return nil
	}
	return json.Unmarshal(encoded, (*[]string)(s))
}
