package garden

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func identityOf(t *testing.T, dir string) string {
	t.Helper()
	d, err := openDirectory(Options{Dir: dir})
	require.NoError(t, err)
	require.NoError(t, d.lock.Close())
	return d.Identity
}

func TestEachDirectoryKeepsItsOwnIdentity(t *testing.T) {
	dir := t.TempDir()
	first := identityOf(t, dir)
	assert.Equal(t, first, identityOf(t, dir))
	assert.NotEqual(t, first, identityOf(t, t.TempDir()))
}

func TestStaleKubeconfigsAreRemoved(t *testing.T) {
	dir := t.TempDir()
	stale := filepath.Join(dir, brokerKubeconfig)
	require.NoError(t, os.WriteFile(stale, nil, 0o600))
	identityOf(t, dir)
	assert.NoFileExists(t, stale)
}

func TestADirectoryKeepsItsMode(t *testing.T) {
	dir := t.TempDir()
	identityOf(t, dir)
	_, err := openDirectory(Options{Dir: dir, SharedControlPlane: true})
	assert.ErrorContains(t, err, "--shared-control-plane=false")
}
