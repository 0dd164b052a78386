package lifecycle

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACustomerLearnsWhyACallFailedAndNotWhereItWent(t *testing.T) {
	here, there := &net.TCPAddr{IP: net.IPv4(10, 0, 0, 1), Port: 5000}, &net.TCPAddr{IP: net.ParseIP("fd00::2"), Port: 443}
	refused := &net.OpError{Op: "dial", Net: "tcp", Addr: there, Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	unanswered := &net.OpError{Op: "read", Net: "udp", Source: here, Addr: there, Err: os.ErrDeadlineExceeded}
	certified := func(host string, names ...string) error {
		return &tls.CertificateVerificationError{Err: x509.HostnameError{Host: host, Certificate: &x509.Certificate{DNSNames: names}}}
	}
	const otherHost = "tls: failed to verify certificate: it is for another host"
	for _, c := range []struct {
		cause error
		told  string
	}{
		{refused, "connect: connection refused"},
		{&net.OpError{Op: "proxyconnect", Net: "tcp", Err: refused}, "connect: connection refused"},
		{&net.OpError{Op: "write", Net: "tcp", Source: here, Addr: there, Err: syscall.EPIPE}, "broken pipe"},
		{&net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Name: "garden.internal", Server: "10.0.0.10:53", Err: "no such host"}}, "no such host"},
		{&net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Name: "garden.internal", Err: unanswered.Error()}}, "i/o timeout"},
		{certified("garden.internal", "proxy.internal", "*.internal"), otherHost},
		{certified("garden.internal", slices.Repeat([]string{"proxy.internal"}, 200)...), otherHost},
		{certified("garden.internal"), otherHost},
		{certified("fd00::2", "garden.internal"), otherHost},
		{errors.New("tls: failed to verify certificate: x509: certificate is valid for proxy.internal, gard…"), otherHost},
		{x509.UnknownAuthorityError{}, "x509: certificate signed by unknown authority"},
		{errors.New("context deadline exceeded"), "context deadline exceeded"},
	} {
		failure := fmt.Errorf("Create_Shoot: %w", &url.Error{Op: "Post", URL: "https://garden.internal/apis?limit=1", Err: c.cause})
		assert.Equal(t, "Create_Shoot: "+c.told, ForCustomer(failure.Error()))
		assert.Equal(t, c.told, ForCustomer(c.cause.Error()), "a watch reports the bare cause")
	}
	const own = `oidc.issuerURL: Invalid value: "http://login.example": must use https`
	assert.Equal(t, own, ForCustomer(own))
}
