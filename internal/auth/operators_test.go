package auth_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/auth"
)

func operatorsOf(fake *fakeIssuer) *auth.Operators {
	return &auth.Operators{
		AdminToken:   "admin-secret",
		Issuer:       fake.issuer(),
		GroupsClaim:  "groups",
		AdminGroups:  []string{"sre", "on call"},
		ViewerGroups: []string{"support"},
	}
}

func TestAnAdminHasAViewersRightsAndNotTheReverse(t *testing.T) {
	t.Parallel()
	admin, viewer := auth.Operator{Role: auth.Admin}, auth.Operator{Role: auth.Viewer}
	assert.True(t, admin.May(auth.Admin))
	assert.True(t, admin.May(auth.Viewer))
	assert.True(t, viewer.May(auth.Viewer))
	assert.False(t, viewer.May(auth.Admin))
	assert.False(t, auth.Operator{}.May(auth.Viewer))
}

func TestStaticTokensGiveTheirRoles(t *testing.T) {
	t.Parallel()
	operators := &auth.Operators{AdminToken: "admin-secret", ViewerToken: "viewer-secret"}
	for token, want := range map[string]auth.Role{"admin-secret": auth.Admin, "viewer-secret": auth.Viewer} {
		operator, err := operators.Identify(t.Context(), token)
		require.NoError(t, err)
		assert.Equal(t, want, operator.Role)
		assert.Zero(t, operator.Expires)
		assert.NotContains(t, operator.Name, token, "the name goes into events and logs")
	}
	for _, token := range []string{"admin", "admin-secret2", "a.b.c"} {
		_, err := operators.Identify(t.Context(), token)
		assert.ErrorIs(t, err, auth.ErrRefused, token)
	}
}

func TestAnEmptyTokenDoesNotMatchAnUnsetViewerToken(t *testing.T) {
	t.Parallel()
	_, err := (&auth.Operators{AdminToken: "admin-secret"}).Identify(t.Context(), "")
	assert.ErrorIs(t, err, auth.ErrRefused)
}

func TestGroupsGiveAnOperatorARole(t *testing.T) {
	t.Parallel()
	fake := newFakeIssuer(t)
	for name, c := range map[string]struct {
		groupsClaim string
		claims      claims
		role        auth.Role
		err         error
	}{
		"an admin":              {"groups", claims{"groups": []string{"staff", "sre"}}, auth.Admin, nil},
		"a viewer":              {"groups", claims{"groups": []string{"support"}}, auth.Viewer, nil},
		"both":                  {"groups", claims{"groups": []string{"support", "sre"}}, auth.Admin, nil},
		"a string is one group": {"groups", claims{"groups": "on call"}, auth.Admin, nil},
		"a string is not split": {"groups", claims{"groups": "not sre"}, "", auth.ErrNoRole},
		"scope is split":        {"scope", claims{"scope": "openid sre"}, auth.Admin, nil},
		"scp is split":          {"scp", claims{"scp": "openid support"}, auth.Viewer, nil},
		"only the named claim":  {"roles", claims{"groups": []string{"sre"}}, "", auth.ErrNoRole},
		"other groups":          {"groups", claims{"groups": []string{"SRE"}}, "", auth.ErrNoRole},
		"an object for groups":  {"groups", claims{"groups": claims{"sre": true}}, "", auth.ErrNoRole},
		"an invalid token":      {"groups", claims{"groups": []string{"sre"}, "aud": "other"}, "", auth.ErrRefused},
	} {
		operators := operatorsOf(fake)
		operators.GroupsClaim = c.groupsClaim
		operator, err := operators.Identify(t.Context(), fake.token(c.claims))
		assert.ErrorIs(t, err, c.err, name)
		assert.Equal(t, c.role, operator.Role, name)
	}
}

func TestAnOperatorHasTheSubjectAndExpiryOfTheToken(t *testing.T) {
	t.Parallel()
	fake := newFakeIssuer(t)
	expiry := time.Now().Add(time.Minute).Unix()
	for want, content := range map[string]claims{
		"someone":                 {},
		"a@example.com (someone)": {"email": "a@example.com", "preferred_username": "nick"},
		"nick (someone)":          {"preferred_username": "nick"},
		"a@example.com":           {"email": "a@example.com", "sub": "a@example.com"},
	} {
		content["groups"] = "sre"
		content["exp"] = expiry
		operator, err := operatorsOf(fake).Identify(t.Context(), fake.token(content))
		require.NoError(t, err)
		assert.Equal(t, want, operator.Name)
		assert.Equal(t, want, operator.Caller().User)
		assert.Equal(t, expiry, operator.Expires.Unix())
	}
}

func TestStaticTokensWorkWhileTheIssuerIsDown(t *testing.T) {
	t.Parallel()
	fake := newFakeIssuer(t)
	fake.override(discoveryPath, unavailable)
	operators := operatorsOf(fake)

	_, err := operators.Identify(t.Context(), "admin-secret")
	assert.NoError(t, err)
	_, err = operators.Identify(t.Context(), "mistyped-secret")
	assert.ErrorIs(t, err, auth.ErrRefused)
	_, err = operators.Identify(t.Context(), fake.token(claims{"groups": "sre"}))
	assertUndecided(t, err)
}
