package rig

import (
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
)

// requireLoopbackOnly ends the test unless no other machine can reach it. Korifi listens on every interface.
func requireLoopbackOnly(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	for _, device := range interfaces {
		// Some kernels put tunnel devices in every new namespace. They are down.
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("this suite needs a network with only loopback, and %s is up: run it with `make interop`", device.Name)
		}
	}
}

// FreePort returns a port that nothing listens on.
func FreePort(t *testing.T) int {
	t.Helper()
	port, err := testenv.FreePort()
	require.NoError(t, err)
	return port
}

// Loopback returns the address of a port on 127.0.0.1.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// WaitUntilListening waits until a server accepts connections at an address, and fails if its process ends first.
func WaitUntilListening(t *testing.T, server *testenv.Process, address string) {
	t.Helper()
	Until(t, "a server listens on "+address, func() bool {
		select {
		case <-server.Done():
			t.Fatalf("the server for %s has ended: %v", address, server.Wait())
		default:
		}
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
}
