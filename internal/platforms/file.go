package platforms

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/yamlfile"
)

const (
	maxPlatforms = 500
	maxPasswords = 10
)

var fileFormat = yamlfile.Format[file]{IfEmpty: "it needs a list under the key platforms"}

// file is the content of --platforms.
type file struct {
	Platforms []entry `json:"platforms"`
}

type entry struct {
	Name            string       `json:"name"`
	Basic           []basicEntry `json:"basic,omitempty"`
	OIDC            *oidcEntry   `json:"oidc,omitempty"`
	ClientSubjects  []string     `json:"clientSubjects,omitempty"`
	Plans           []string     `json:"plans,omitempty"`
	PlatformRegions []string     `json:"platformRegions,omitempty"`
}

type basicEntry struct {
	Username     string `json:"username"`
	PasswordFile string `json:"passwordFile"`
}

type oidcEntry struct {
	Issuer   string `json:"issuer"`
	Audience string `json:"audience"`
	Scope    string `json:"scope"`
	CAFile   string `json:"caFile,omitempty"`
}

// fileCheck finds the mistakes in a file that its types do not show.
type fileCheck struct {
	Options
	problems schema.Problems
	// owners has the platform of each user name, certificate subject and kind of token.
	owners map[credential]string
}

type credential struct{ kind, name string }

func (o Options) validate(f *file) schema.Problems {
	c := &fileCheck{Options: o, owners: map[credential]string{}}
	for _, pair := range o.Default.Passwords {
		c.owners[credential{"user", pair.Username}] = model.DefaultPlatform
	}
	for _, subject := range o.Default.ClientSubjects {
		c.owners[credential{"subject", subject}] = model.DefaultPlatform
	}
	if issuer := o.Default.Issuer; issuer != nil {
		c.owners[tokenKind(issuer.URL, issuer.Audience, issuer.Scope)] = model.DefaultPlatform
	}
	if len(f.Platforms) > maxPlatforms {
		c.problems.Add(schema.Invalid, []string{"platforms"}, "has %d entries; the limit is %d", len(f.Platforms), maxPlatforms)
		return c.problems
	}
	for i, platform := range f.Platforms {
		at := path{"platforms"}.index(i)
		if len(validation.IsDNS1123Label(platform.Name)) > 0 {
			c.problems.Add(schema.Invalid, at.key("name"),
				"must be at most 63 lower-case letters and digits, with dashes between them")
		}
		if slices.ContainsFunc(f.Platforms[:i], func(other entry) bool { return other.Name == platform.Name }) {
			c.problems.Add(schema.Duplicate, at.key("name"), "is in the list twice")
		}
		c.checkBasic(at.key("basic"), platform)
		c.checkOIDC(at.key("oidc"), platform)
		c.checkSubjects(at.key("clientSubjects"), platform)
		c.checkOffer(at, platform)
	}
	return c.problems
}

func tokenKind(issuer, audience, scope string) credential {
	return credential{"token", strings.Join([]string{issuer, audience, scope}, " ")}
}

func (c *fileCheck) checkBasic(at path, platform entry) {
	if len(platform.Basic) > maxPasswords {
		c.problems.Add(schema.Invalid, at, "has %d entries; the limit is %d", len(platform.Basic), maxPasswords)
	}
	for i, pair := range platform.Basic {
		username := at.index(i).key("username")
		if strings.Contains(pair.Username, ":") {
			c.problems.Add(schema.Invalid, username, "must not hold a colon, which Basic authentication cannot carry")
		}
		c.checkExact(username, pair.Username)
		c.claim(username, credential{"user", pair.Username}, platform)
	}
}

func (c *fileCheck) checkOIDC(at path, platform entry) {
	oidc := platform.OIDC
	if oidc == nil {
		return
	}
	issuer, err := url.Parse(oidc.Issuer)
	if err != nil || issuer.Host == "" || issuer.User != nil || (issuer.Scheme != "https" && issuer.Scheme != "http") {
		c.problems.Add(schema.Invalid, at.key("issuer"), "must be a URL such as https://login.example.com")
	}
	c.checkExact(at.key("issuer"), oidc.Issuer)
	c.checkExact(at.key("audience"), oidc.Audience)
	c.checkExact(at.key("scope"), oidc.Scope)
	c.claim(at, tokenKind(oidc.Issuer, oidc.Audience, oidc.Scope), platform)
}

func (c *fileCheck) checkSubjects(at path, platform entry) {
	if len(platform.ClientSubjects) > 0 && !c.VerifiesCertificates {
		c.problems.Add(schema.Conflict, at, "needs --tls-client-ca")
	}
	for i, subject := range platform.ClientSubjects {
		c.checkExact(at.index(i), subject)
		c.claim(at.index(i), credential{"subject", subject}, platform)
	}
}

func (c *fileCheck) checkOffer(at path, platform entry) {
	var names, ids []string
	for _, service := range c.Catalog.Services {
		for _, plan := range service.Plans {
			names, ids = append(names, plan.Name), append(ids, plan.ID)
		}
	}
	for i, plan := range platform.Plans {
		if !slices.Contains(names, plan) && !slices.Contains(ids, plan) {
			c.problems.AddNotOffered(at.key("plans").index(i), plan, "", names)
		}
	}
	for i, region := range platform.PlatformRegions {
		c.checkExact(at.key("platformRegions").index(i), region)
	}
}

// checkExact refuses a name that could never match what a platform sends.
func (c *fileCheck) checkExact(at path, name string) {
	if model.TrimName(name) != name {
		c.problems.Add(schema.Invalid, at, "begins or ends with white space; remove it")
	}
}

// claim refuses a credential that would identify two platforms.
func (c *fileCheck) claim(at path, claimed credential, platform entry) {
	owner, taken := c.owners[claimed]
	if taken && owner != platform.Name {
		c.problems.Add(schema.Duplicate, at, "identifies the platform %s already; give each platform its own", owner)
		return
	}
	c.owners[claimed] = platform.Name
}

// path leads to a value in the file.
type path []string

func (p path) key(name string) path { return append(slices.Clip(p), name) }
func (p path) index(i int) path     { return p.key(strconv.Itoa(i)) }
