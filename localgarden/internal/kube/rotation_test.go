package kube

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/localgarden/internal/pki"
)

func TestAnInterruptedPromotionIsFinishedAtTheNextStart(t *testing.T) {
	dir := t.TempDir()
	keys, err := LoadKeys(dir, pki.ECDSA)
	require.NoError(t, err)
	keys, err = keys.Rotate(Rotation{Authorities: true, ServiceAccountKey: true})
	require.NoError(t, err)

	// The crash comes after one file of four has moved.
	require.NoError(t, os.Rename(filepath.Join(dir, nextAuthoritiesDir), filepath.Join(dir, promotedDir)))
	require.NoError(t, os.Rename(filepath.Join(dir, promotedDir, "ca-client.key"), filepath.Join(dir, "ca-client.key")))

	restarted, err := LoadKeys(dir, pki.ECDSA)
	require.NoError(t, err)
	assert.Equal(t, Rotation{ServiceAccountKey: true}, restarted.Rotation())
	assert.Equal(t, keys.next.ClientCA.Pair, restarted.ClientCA.Pair)
	assert.Equal(t, keys.next.ServerCA.Pair, restarted.ServerCA.Pair)
	assert.Equal(t, keys.Identity(), restarted.Identity())
}
