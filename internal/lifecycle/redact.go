package lifecycle

import (
	"regexp"
	"strings"
)

// callAddress matches the parts of Go's network errors that name a URL or an address.
var callAddress = regexp.MustCompile(`\b((Get|Post|Put|Patch|Delete) "https?://[^"]*"|` +
	`(proxyconnect|dial|read|write) (tcp|udp)( \S+:\d+)?(: lookup \S+( on \S+)?)?): `)

// wrongHost matches the errors of package x509 that name the host that was called, or the hosts
// in its certificate. It also matches them when they have been truncated.
var wrongHost = regexp.MustCompile(`x509: ` +
	`(certificate is (not )?valid for .*?, (not|but none matched|but wanted to match) [\w.:-]*\w|` +
	`certificate is valid for .*|cannot validate certificate for \S+ because .*? IP SANs)`)

// ForCustomer removes the addresses of the operator's servers from a text that may quote a failed call.
// It keeps the cause of the failure.
func ForCustomer(text string) string {
	// Nearly every poll returns here, without running a regular expression.
	if !strings.Contains(text, `"http`) && !strings.Contains(text, " tcp") && !strings.Contains(text, "x509") {
		return text
	}
	return wrongHost.ReplaceAllString(callAddress.ReplaceAllString(text, ""), "it is for another host")
}
