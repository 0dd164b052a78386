// Package testenv gives tests what they run against: databases, child processes, the local garden
// and a proxy that injects faults. Only tests and their tooling import it.
package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// The environment variables that configure the tests.
const (
	// EnvPostgresURL names a PostgreSQL server on which tests may create and drop databases.
	EnvPostgresURL = "TRELLIS_TEST_POSTGRES_URL"
	// EnvLocalGarden names the localgarden binary; the default is bin/localgarden.
	EnvLocalGarden = "TRELLIS_TEST_LOCALGARDEN"
	// EnvNoSkip, when set, makes a test fail instead of skip when a program that it needs is missing.
	EnvNoSkip = "TRELLIS_TEST_NO_SKIP"
)

// Skip skips a test because something that it needs is missing. If EnvNoSkip is set, as in CI, it fails the
// test.
func Skip(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(EnvNoSkip) != "" {
		t.Fatalf("needs %s, and %s forbids skipping", what, EnvNoSkip)
	}
	t.Skipf("needs %s", what)
}

// RepoRoot returns the root of the repository that holds the working directory.
func RepoRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	// go.mod cannot be the marker, because localgarden has its own.
	for !exists(filepath.Join(dir, "internal", "testenv")) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is outside the Trellis repository")
		}
		dir = parent
	}
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
