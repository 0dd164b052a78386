// Package testenv gives tests what they run against: databases, child processes, the local garden
// and a proxy that injects faults. Only tests and their tooling import it.
package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// The variables that steer the tests.
const (
	// EnvPostgresURL names a PostgreSQL server on which tests may create and drop databases.
	EnvPostgresURL = "TRELLIS_TEST_POSTGRES_URL"
	// EnvLocalGarden names the localgarden binary; the default is bin/localgarden.
	EnvLocalGarden = "TRELLIS_TEST_LOCALGARDEN"
	// EnvNoSkip, when set, turns a skip for want of a program into a failure.
	EnvNoSkip = "TRELLIS_TEST_NO_SKIP"
)

// Skip ends a test that lacks what it needs. In CI, where a skip would pass unnoticed, it fails.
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
	// A go.mod would not do as the marker, since localgarden has its own.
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
