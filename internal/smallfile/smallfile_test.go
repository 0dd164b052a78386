package smallfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileIsReadUpToTheLimitAndRefusedByNameBeyondIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, make([]byte, MaxBytes), 0o600))
	content, err := Read(path)
	require.NoError(t, err)
	assert.Len(t, content, MaxBytes)

	require.NoError(t, os.Truncate(path, MaxBytes+1))
	_, err = Read(path)
	assert.ErrorContains(t, err, path+" is larger than 1 MiB")
}
