package auth_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/auth"
)

func TestAPlatformNeedsAValidTokenWithTheScope(t *testing.T) {
	t.Parallel()
	fake := newFakeIssuer(t)
	issuer := fake.issuer()
	expired := time.Now().Add(-time.Minute).Unix()
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"scope as words":    {fake.token(claims{"scope": "openid " + scope}), nil},
		"scope as a list":   {fake.token(claims{"scope": []string{"openid", scope}}), nil},
		"scp as words":      {fake.token(claims{"scp": scope}), nil},
		"scp as a list":     {fake.token(claims{"scp": []string{scope}}), nil},
		"several audiences": {fake.token(claims{"scope": scope, "aud": []string{"other", audience}}), nil},

		"no scope":           {fake.token(nil), auth.ErrRefused},
		"a longer scope":     {fake.token(claims{"scope": scope + ".read"}), auth.ErrRefused},
		"a number for scope": {fake.token(claims{"scope": 7}), auth.ErrRefused},
		"another audience":   {fake.token(claims{"scope": scope, "aud": "other"}), auth.ErrRefused},
		"another issuer":     {fake.token(claims{"scope": scope, "iss": "https://other.example"}), auth.ErrRefused},
		"expired":            {fake.token(claims{"scope": scope, "exp": expired}), auth.ErrRefused},
		"another key":        {fake.tokenSignedWith(newKey(t), claims{"scope": scope}), auth.ErrRefused},
		"not a JWT":          {"abc", auth.ErrRefused},
		"no token":           {"", auth.ErrRefused},
	} {
		assert.ErrorIs(t, issuer.Check(requestWith("Bearer "+c.token)), c.want, name)
	}
}

func TestAnOutageOfTheIssuerIsNoRefusal(t *testing.T) {
	t.Parallel()
	for _, path := range []string{discoveryPath, keysPath} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			fake := newFakeIssuer(t)
			issuer := fake.issuer()
			request := requestWith("Bearer " + fake.token(claims{"scope": scope}))

			fake.override(path, unavailable)
			assertUndecided(t, issuer.Check(request))
			assert.ErrorIs(t, issuer.Check(requestWith("")), auth.ErrRefused, "a missing token needs no issuer")

			fake.override(path, nil)
			assert.EventuallyWithT(t, func(t *assert.CollectT) {
				assert.NoError(t, issuer.Check(request))
			}, 10*time.Second, time.Millisecond, "it recovers without a restart")

			fake.override(path, unavailable)
			assert.NoError(t, issuer.Check(request), "the configuration and the keys are cached")
		})
	}
}
