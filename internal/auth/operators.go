package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// Role is what an operator may do.
type Role string

const (
	// Viewer may look at everything but credentials, and change nothing.
	Viewer Role = "viewer"
	Admin  Role = "admin"
)

// Operator is someone who has proved who they are on the admin port.
type Operator struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Expires is when the proof ends, and zero for a token of the broker's own.
	Expires time.Time `json:"expires,omitzero"`
}

// May reports whether the operator has a role's rights.
func (o Operator) May(role Role) bool { return o.Role == Admin || o.Role == role }

// Caller returns the operator as operations and events record them.
func (o Operator) Caller() model.Caller { return model.Caller{Origin: model.Operator, User: o.Name} }

// ErrNoRole means that a token is valid, and its holder in none of the groups that have a role.
var ErrNoRole = errors.New("the token is valid, but its holder is in neither the admins' nor the viewers' group")

// Operators tells who holds a token.
type Operators struct {
	// AdminToken and ViewerToken are the broker's own. The second may be empty.
	AdminToken, ViewerToken string
	// Issuer may be nil. Its tokens get a role by the groups in their GroupsClaim.
	Issuer                    *Issuer
	GroupsClaim               string
	AdminGroups, ViewerGroups []string
}

// Identify returns ErrRefused or ErrNoRole for a token that will not do, and another error if it cannot tell.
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
	switch groups := o.groupsOf(claims); {
	case slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(o.AdminGroups, group) }):
		operator.Role = Admin
	case slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(o.ViewerGroups, group) }):
		operator.Role = Viewer
	default:
		return Operator{}, ErrNoRole
	}
	return operator, nil
}

// groupsOf takes a string for one group, whose name may have spaces, unless the claim is of scopes.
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

// nameOf always includes the subject, since some issuers let people choose the other claims.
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
