package testenv

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Switch is a TCP address that can be pointed at another server, like a Service or a DNS name.
// Connections that are open stay with their server.
type Switch struct {
	listener net.Listener
	target   atomic.Pointer[string]
}

// NewSwitch returns a Switch that leads to target, and lasts as long as the test.
func NewSwitch(t testing.TB, target string) *Switch {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	s := &Switch{listener: listener}
	s.PointAt(target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(client)
		}
	}()
	return s
}

// Address returns the switch's own host and port.
func (s *Switch) Address() string { return s.listener.Addr().String() }

// PointAt sends new connections to target.
func (s *Switch) PointAt(target string) { s.target.Store(&target) }

func (s *Switch) forward(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", *s.target.Load())
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
