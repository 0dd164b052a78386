package lifecycle

import (
	"regexp"
	"strings"
)

// addresses matches the parts of Go's network errors that say where a call went.
var addresses = regexp.MustCompile(`\b((Get|Post|Put|Patch|Delete) "https?://[^"]*"|(proxyconnect|dial|read|write) (tcp|udp)( \S+:\d+)?(: lookup \S+( on \S+)?)?): `)

// ForCustomer takes the addresses of the operator's servers out of a text that may quote a failed
// call, and leaves why it failed.
func ForCustomer(text string) string {
	if !strings.Contains(text, `"http`) && !strings.Contains(text, " tcp") { // which spares nearly every poll the search
		return text
	}
	return addresses.ReplaceAllString(text, "")
}
