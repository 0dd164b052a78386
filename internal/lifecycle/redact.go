package lifecycle

import (
	"regexp"
	"strings"
)

// callAddress matches the parts of Go's network errors that say where a call went.
var callAddress = regexp.MustCompile(`\b((Get|Post|Put|Patch|Delete) "https?://[^"]*"|(proxyconnect|dial|read|write) (tcp|udp)( \S+:\d+)?(: lookup \S+( on \S+)?)?): `)

// wrongHost matches the errors of package x509 that name the host and those that its certificate is for,
// also if they were cut short.
var wrongHost = regexp.MustCompile(`x509: (certificate is (not )?valid for .*?, (not|but none matched|but wanted to match) [\w.:-]*\w|` +
	`certificate is valid for .*|cannot validate certificate for \S+ because .*? IP SANs)`)

// ForCustomer takes the addresses of the operator's servers out of a text that may quote a failed
// call, and leaves why it failed.
func ForCustomer(text string) string {
	if !strings.Contains(text, `"http`) && !strings.Contains(text, " tcp") && !strings.Contains(text, "x509") { // which spares nearly every poll the search
		return text
	}
	return wrongHost.ReplaceAllString(callAddress.ReplaceAllString(text, ""), "it is for another host")
}
