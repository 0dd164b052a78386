package catalog

import (
	"cmp"
	"crypto/x509"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

func administratorsSchema(*ResolvedPlan) *schema.Schema {
	return schema.List("The users who get cluster-admin. An update replaces the list. Without it, the user who created the instance.",
		schema.Text("", 255).Like(printable, printableShape), 100)
}

func resolveAdministrators(d *draft, path at) {
	d.spec.Administrators = value[[]string](d, path)
	if d.values[path[0]] == nil && d.context.UserID != "" {
		d.spec.Administrators = []string{d.context.UserID}
	}
}

type issuerValue struct {
	ClientID             string   `json:"clientID"`
	IssuerURL            string   `json:"issuerURL"`
	GroupsClaim          string   `json:"groupsClaim"`
	GroupsPrefix         string   `json:"groupsPrefix"`
	UsernameClaim        string   `json:"usernameClaim"`
	UsernamePrefix       string   `json:"usernamePrefix"`
	SigningAlgs          []string `json:"signingAlgs"`
	RequiredClaims       []string `json:"requiredClaims"`
	CertificateAuthority string   `json:"certificateAuthority"`
}

type oidcValue struct {
	issuerValue
	List []issuerValue `json:"list"`
}

func oidcSchema(*ResolvedPlan) *schema.Schema {
	text := func(description string) *schema.Schema {
		return (&schema.Schema{Type: "string", Description: description, MaxLength: 255}).Like(printable, printableShape)
	}
	issuer := func(description string) *schema.Schema {
		return schema.Object(description).
			With("clientID", text("The audience that tokens must have.")).
			With("issuerURL", text("The issuer's https URL.")).
			With("usernameClaim", text("Without it, sub.")).
			With("usernamePrefix", text("Put before each user name; - means none, which is the default.")).
			With("groupsClaim", text("Without it, groups.")).
			With("groupsPrefix", text("Put before each group; - means none, which is the default.")).
			With("requiredClaims", schema.List("Claims that tokens must have, each written claim=value.",
				schema.Text("", 255).Like(`^[^=]+=.*$`, "written claim=value"), 20)).
			With("signingAlgs", schema.List("Checked, but of no effect: Kubernetes accepts all of these.",
				schema.Choice("", "RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "PS256", "PS384", "PS512"), 9)).
			With("certificateAuthority", schema.Text("The PEM certificates that the issuer's own is checked against, if it is not a public one.", 16384))
	}
	return issuer("Whose tokens the cluster accepts: one issuer, or several under list.").
		With("list", schema.List("Several issuers, each with the keys above; [] means none.", issuer("").Needs("clientID", "issuerURL"), 10))
}

func resolveOIDC(d *draft, path at) {
	given := value[oidcValue](d, path)
	single := !reflect.ValueOf(given.issuerValue).IsZero()
	d.spec.OIDC = nil
	switch {
	case single && given.List != nil:
		d.problems.Add(path, "has both an issuer's keys and a list; move the issuer into the list")
	case single:
		d.addIssuer(path, given.issuerValue)
	default:
		for i, issuer := range given.List {
			d.addIssuer(path.key("list").index(i), issuer)
		}
	}
}

func (d *draft) addIssuer(path at, given issuerValue) {
	if given.ClientID == "" {
		d.problems.Add(path.key("clientID"), "is required")
	}
	if u, err := url.Parse(given.IssuerURL); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(given.IssuerURL, "?#") {
		d.problems.Add(path.key("issuerURL"), "must be an https URL without user, query or fragment")
	}
	if slices.ContainsFunc(d.spec.OIDC, func(other model.OIDC) bool { return other.IssuerURL == given.IssuerURL }) {
		d.problems.Add(path.key("issuerURL"), "is in the list twice, and Kubernetes takes each issuer once")
	}
	if pem := given.CertificateAuthority; pem != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)) {
		d.problems.Add(path.key("certificateAuthority"), "holds no PEM certificate")
	}
	var claims []string
	for i, required := range given.RequiredClaims {
		claim, _, _ := strings.Cut(required, "=")
		if slices.Contains(claims, claim) {
			d.problems.Add(path.key("requiredClaims").index(i), "names the claim %s a second time", schema.Quote(claim))
		}
		claims = append(claims, claim)
	}
	prefix := func(text string) string {
		if text == "-" {
			return ""
		}
		return text
	}
	d.spec.OIDC = append(d.spec.OIDC, model.OIDC{
		IssuerURL: given.IssuerURL, ClientID: given.ClientID, CertificateAuthority: given.CertificateAuthority,
		UsernameClaim: cmp.Or(given.UsernameClaim, "sub"), UsernamePrefix: prefix(given.UsernamePrefix),
		GroupsClaim: cmp.Or(given.GroupsClaim, "groups"), GroupsPrefix: prefix(given.GroupsPrefix),
		RequiredClaims: given.RequiredClaims,
	})
}
