package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// Role is what an operator may do.
type Role string

const (
	// Viewer may read everything except credentials, and cannot change anything.
	Viewer Role = "viewer"
	Admin  Role = "admin"
)

// Operator is an authenticated user of the admin port.
type Operator struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Expires is when the operator's OIDC token expires. It is zero for a static token.
	Expires time.Time `json:"expires,omitzero"`
}

// May reports whether the operator has a role's rights.
func (o Operator) May(role Role) bool { return o.Role == Admin || o.Role == role }

// Caller returns the operator as operations and events record them.
func (o Operator) Caller() model.Caller { return model.Caller{Origin: model.Operator, User: o.Name} }

// ErrNoRole means that a token is valid, but its holder is in no group that has a role.
var ErrNoRole = errors.New("the token is valid, but its holder is in neither the admins' nor the viewers' group")

// Operators authenticates operators by their bearer token.
type Operators struct {
	// AdminToken and ViewerToken are static tokens. ViewerToken may be empty.
	AdminToken, ViewerToken string
	// Issuer may be nil. Its tokens get a role by the groups in their GroupsClaim.
	Issuer                    *Issuer
	GroupsClaim               string
	AdminGroups, ViewerGroups []string

	throttle Throttle
}

// SignIn is Identify for a token that a request brings. It slows down an address that keeps sending wrong ones,
// and then returns ErrThrottled for them.
func (o *Operators) SignIn(r *http.Request, token string) (Operator, error) {
	operator, err := o.Identify(r.Context(), token)
	if Guessable(token) {
		err = o.throttle.Record(r, operator.Name, err)
	}
	if err != nil {
		return Operator{}, err
	}
	return operator, nil
}

// Identify returns the operator who holds a token. The error is ErrRefused for an invalid token and ErrNoRole
// for a valid one without a role. Any other error means that the token could not be checked.
func (o *Operators) Identify(ctx context.Context, token string) (Operator, error) {
	switch {
	case token == "":
		return Operator{}, ErrRefused
	case matchSecret(o.AdminToken)(token):
		return Operator{Name: "admin token", Role: Admin}, nil
	case matchSecret(o.ViewerToken)(token):
		return Operator{Name: "viewer token", Role: Viewer}, nil
	case o.Issuer == nil || strings.Count(token, ".") != 2:
		return Operator{}, ErrRefused
	}
	verified, err := o.Issuer.verify(ctx, token)
	if err != nil {
		return Operator{}, err
	}
	var claims map[string]json.RawMessage
	if verified.Claims(&claims) != nil {
		return Operator{}, ErrRefused
	}
	operator := Operator{Name: nameOf(claims, verified.Subject), Expires: verified.Expiry}
	groups := o.groupsOf(claims)
	switch {
	case slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(o.AdminGroups, group) }):
		operator.Role = Admin
	case slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(o.ViewerGroups, group) }):
		operator.Role = Viewer
	default:
		return Operator{}, ErrNoRole
	}
	return operator, nil
}

// groupsOf reads the groups claim. A string counts as one group, since a name may contain spaces. Only the
// claims scope and scp are split at spaces.
func (o *Operators) groupsOf(claims map[string]json.RawMessage) (groups []string) {
	var one string
	if json.Unmarshal(claims[o.GroupsClaim], &one) != nil {
		_ = json.Unmarshal(claims[o.GroupsClaim], &groups) // anything but a list names no group
		return groups
	}
	if o.GroupsClaim == "scope" || o.GroupsClaim == "scp" {
		return strings.Fields(one)
	}
	return []string{one}
}

// nameOf returns the name to record for an operator. It always includes the subject, because some issuers let
// users choose their own email and username.
func nameOf(claims map[string]json.RawMessage, subject string) string {
	var email, username string
	_ = json.Unmarshal(claims["email"], &email) // both are optional
	_ = json.Unmarshal(claims["preferred_username"], &username)
	subject = model.Clip(subject, 255)
	if known := cmp.Or(email, username); known != "" && known != subject {
		return model.Clip(known, 255) + " (" + subject + ")"
	}
	return subject
}
