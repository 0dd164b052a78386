package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
)

func TestAGivenServerIsKept(t *testing.T) {
	t.Setenv(testenv.EnvPostgresURL, "given")
	command := []string{"/bin/sh", "-c", `[ "$TRELLIS_TEST_POSTGRES_URL" = given ] && exit 7`}
	assert.Equal(t, 7, withPostgres(testenv.PostgresOptions{}, command))
}

func TestWithoutAServer(t *testing.T) {
	t.Setenv(testenv.EnvPostgresURL, "")
	ran := filepath.Join(t.TempDir(), "ran")
	t.Setenv("PATH", "")                         // no installer
	t.Setenv("TMPDIR", filepath.Join(ran, "no")) // and no place for a server's data

	t.Setenv(testenv.EnvNoSkip, "")
	assert.Equal(t, 0, withPostgres(testenv.PostgresOptions{}, []string{"/bin/sh", "-c", `: >"$0"`, ran}))
	assert.FileExists(t, ran)

	t.Setenv(testenv.EnvNoSkip, "1")
	assert.Equal(t, 1, withPostgres(testenv.PostgresOptions{}, []string{"/bin/sh", "-c", ":"}))
}

func TestSignalsArePassedOn(t *testing.T) {
	started, signals, code := filepath.Join(t.TempDir(), "started"), make(chan os.Signal, 1), make(chan int)
	go func() { code <- run([]string{"/bin/sh", "-c", `: >"$0"; exec sleep 60`, started}, signals) }()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.FileExists(t, started) }, 30*time.Second, 5*time.Millisecond)
	signals <- syscall.SIGTERM
	assert.Equal(t, 128+int(syscall.SIGTERM), <-code)
}
