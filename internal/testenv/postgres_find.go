package testenv

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
)

// PostgresPrefix is where, relative to the repository, a PostgreSQL is installed for the tests.
const PostgresPrefix = ".local/tools/postgres"

// ErrNoPostgres says that no PostgreSQL server is installed.
var ErrNoPostgres = errors.New("PostgreSQL's initdb and postgres were not found")

// FindPostgres returns a directory that holds initdb and postgres, or ErrNoPostgres.
func FindPostgres() (string, error) {
	var candidates []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		// A directory of links may lack some of the programs that lie beside initdb itself.
		if target, err := filepath.EvalSymlinks(initdb); err == nil {
			candidates = append(candidates, filepath.Dir(target))
		}
		candidates = append(candidates, filepath.Dir(initdb))
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",
		"/usr/pgsql-*/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	} {
		versions, _ := filepath.Glob(pattern) // it fails only on a malformed pattern
		slices.Reverse(versions)              // newest first
		candidates = append(candidates, versions...)
	}
	if root, err := RepoRoot(); err == nil {
		candidates = append(candidates, filepath.Join(root, PostgresPrefix, "bin"))
	}
	for _, dir := range candidates {
		// Client packages ship some of the programs without the server.
		if exists(filepath.Join(dir, "initdb")) && exists(filepath.Join(dir, "postgres")) {
			return dir, nil
		}
	}
	return "", ErrNoPostgres
}
