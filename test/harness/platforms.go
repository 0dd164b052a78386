package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// PasswordOf returns the password that PlatformsFile gives a platform. Its user name is its own name.
func PasswordOf(platform string) string { return "password-of-" + platform }

// PlatformsFile writes a file for --platforms, and returns its path. Each entry is a platform's name, which
// a comma and further keys may follow, as in "cf, plans: [aws]". Its password is in a file of the same name.
func PlatformsFile(t testing.TB, entries ...string) string {
	dir, text := t.TempDir(), "platforms:\n"
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, ",")
		text += fmt.Sprintf("  - {basic: [{username: %[1]s, passwordFile: %[1]s}], name: %[2]s}\n", name, entry)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(PasswordOf(name)+"\n"), 0o600))
	}
	path := filepath.Join(dir, "platforms.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// UsePlatforms has the next Start read the platforms that PlatformsFile writes.
func (w *World) UsePlatforms(entries ...string) *World {
	w.Config.Platforms = PlatformsFile(w.T, entries...)
	return w
}

// As returns a client of the same broker with the credentials of a platform in PlatformsFile.
func (p *Platform) As(name string) *Platform {
	other := *p
	other.Name = name
	return &other
}
