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

func TestTextReadsTheSameHoweverAnEditorHasSavedIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for name, content := range map[string]string{
		"UTF-8":                          "é1\n",
		"UTF-8 with a byte-order mark":   "\xef\xbb\xbfé1\r\n",
		"UTF-16, as PowerShell saves it": "\xff\xfe\xe9\x001\x00\r\x00\n\x00",
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		secret, err := ReadSecret(path)
		require.NoError(t, err, name)
		assert.Equal(t, "é1", secret, name)
	}
}
