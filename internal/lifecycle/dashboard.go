package lifecycle

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// DashboardPath begins the route of an instance's progress page on the broker port.
const DashboardPath = "/dashboard/"

// Dashboards makes and checks the links to instances' progress pages. A link names a runtime and
// proves that the broker gave it out, so nothing is stored for it.
type Dashboards struct {
	// PublicURL is where customers reach the broker port; without it there are no links.
	PublicURL string
	Key       string
}

// Link returns a runtime's dashboard_url, or "".
func (d Dashboards) Link(runtimeID string) string {
	if d.PublicURL == "" {
		return ""
	}
	return strings.TrimSuffix(d.PublicURL, "/") + DashboardPath + d.token(runtimeID)
}

// Open returns the runtime that the last part of a link stands for.
func (d Dashboards) Open(token string) (runtimeID string, valid bool) {
	runtimeID, _, _ = strings.Cut(token, "_")
	return runtimeID, d.PublicURL != "" && hmac.Equal([]byte(token), []byte(d.token(runtimeID)))
}

func (d Dashboards) token(runtimeID string) string {
	mac := hmac.New(sha256.New, []byte(d.Key))
	mac.Write([]byte(runtimeID))
	return runtimeID + "_" + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

// DashboardURL returns the link to a runtime's progress page, or "" if the broker has no public URL.
func (s *Service) DashboardURL(runtimeID string) string { return s.dashboards.Link(runtimeID) }
