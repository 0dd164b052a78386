package ports

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func claim(t *testing.T, path string) int {
	t.Helper()
	book, err := Open(path)
	require.NoError(t, err)
	port, err := book.Claim("garden")
	require.NoError(t, err)
	return port
}

func TestAPortIsKeptUntilSomeoneTakesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ports.json")
	first := claim(t, path)
	assert.Equal(t, first, claim(t, path))

	listener, err := net.Listen("tcp", address(first))
	require.NoError(t, err)
	second := claim(t, path)
	assert.NotEqual(t, first, second)
	require.NoError(t, listener.Close())
	assert.Equal(t, second, claim(t, path))
}

func TestAPromisedPortGoesToNobodyElse(t *testing.T) {
	book, err := Open(filepath.Join(t.TempDir(), "ports.json"))
	require.NoError(t, err)
	only, err := book.Claim("a")
	require.NoError(t, err)
	book.from = portRange{only, only}

	_, err = book.Claim("b")
	require.ErrorContains(t, err, "no loopback port")
	require.NoError(t, book.Release("a"))
	port, err := book.Claim("b")
	require.NoError(t, err)
	assert.Equal(t, only, port)
}

func TestADamagedBookIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ports.json")
	require.NoError(t, os.WriteFile(path, []byte("{"), 0o600))
	_, err := Open(path)
	assert.ErrorContains(t, err, path)
}

func TestOutside(t *testing.T) {
	for ephemeral, want := range map[portRange]portRange{
		{32768, 60999}: defaultRange,
		{10000, 60999}: {61000, 65535},
		{10000, 65535}: {1024, 9999},
		{1024, 65535}:  defaultRange,
	} {
		assert.Equal(t, want, outside(ephemeral), ephemeral)
	}
}
