package auth_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/trellis-broker/trellis/internal/auth"
)

const validCode = "the-code"

// signIn is a code flow that has begun.
type signIn struct {
	fake    *fakeIssuer
	flow    *auth.CodeFlow
	attempt auth.Attempt
	// query is what the browser takes to the issuer.
	query url.Values
}

func beginSignIn(t *testing.T) signIn {
	fake := newFakeIssuer(t)
	flow := &auth.CodeFlow{Issuer: fake.issuer(), RedirectURL: "https://console.example/back", Scopes: []string{"email"}}
	address, attempt, err := flow.Begin(t.Context())
	require.NoError(t, err)
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	return signIn{fake, flow, attempt, parsed.Query()}
}

// grant makes the issuer exchange validCode, with the right PKCE verifier, for this ID token.
func (s signIn) grant(idToken string) {
	s.fake.override(tokenPath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		challenge := oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier"))
		if r.PostFormValue("code") != validCode || challenge != s.query.Get("code_challenge") {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_grant"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token":"unused","token_type":"Bearer","id_token":%q}`, idToken)
	})
}

func TestTheCodeFlowReturnsTheIDToken(t *testing.T) {
	t.Parallel()
	s := beginSignIn(t)
	assert.Equal(t, audience, s.query.Get("client_id"))
	assert.Equal(t, "openid email", s.query.Get("scope"))
	assert.Equal(t, "S256", s.query.Get("code_challenge_method"))

	granted := s.fake.token(claims{"nonce": s.query.Get("nonce")})
	s.grant(granted)
	token, err := s.flow.Finish(t.Context(), s.attempt, s.query.Get("state"), validCode)
	require.NoError(t, err)
	assert.Equal(t, granted, token)
}

func TestTheCodeFlowRefusesWhatBelongsToAnotherAttempt(t *testing.T) {
	t.Parallel()
	s := beginSignIn(t)
	state, nonce := s.attempt.State, s.attempt.Nonce
	valid := s.fake.token(claims{"nonce": nonce})
	for name, c := range map[string]struct{ state, code, idToken string }{
		"another state":    {"other", validCode, valid},
		"another code":     {state, "other", valid},
		"another nonce":    {state, validCode, s.fake.token(claims{"nonce": "other"})},
		"another audience": {state, validCode, s.fake.token(claims{"nonce": nonce, "aud": "other"})},
		"no ID token":      {state, validCode, ""},
	} {
		s.grant(c.idToken)
		token, err := s.flow.Finish(t.Context(), s.attempt, c.state, c.code)
		assert.ErrorIs(t, err, auth.ErrRefused, name)
		assert.Empty(t, token, name)
	}
}

func TestAnOutageDuringTheCodeFlowIsNoRefusal(t *testing.T) {
	t.Parallel()
	s := beginSignIn(t)
	s.fake.override(tokenPath, unavailable)
	_, err := s.flow.Finish(t.Context(), s.attempt, s.attempt.State, validCode)
	assertUndecided(t, err)

	s.fake.override(discoveryPath, unavailable)
	_, _, err = (&auth.CodeFlow{Issuer: s.fake.issuer()}).Begin(t.Context())
	assertUndecided(t, err)
}
