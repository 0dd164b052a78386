// Command withpostgres runs a command with TRELLIS_TEST_POSTGRES_URL set, starting a private
// PostgreSQL for it unless the variable is set already.
//
//	go run ./test/withpostgres [-fsync] go test ./...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/trellis-broker/trellis/internal/testenv"
)

func main() {
	fsync := flag.Bool("fsync", false, "make commits durable, as a benchmark needs")
	flag.Parse()
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: withpostgres [-fsync] COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	os.Exit(withPostgres(testenv.PostgresOptions{Fsync: *fsync}, flag.Args()))
}

func withPostgres(options testenv.PostgresOptions, command []string) int {
	// Catch signals before starting the server, so that even an early Ctrl-C removes its data.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	if os.Getenv(testenv.EnvPostgresURL) != "" {
		return run(command, signals)
	}
	server, err := startOrInstall(options)
	if err != nil {
		code := run(command, signals)
		fmt.Fprintf(os.Stderr, "\nSKIPPED: every test on PostgreSQL, because: %v\n"+
			"Install it (apt-get install postgresql, brew install postgresql), put micromamba on PATH, or set %s.\n",
			err, testenv.EnvPostgresURL)
		if code == 0 && os.Getenv(testenv.EnvNoSkip) != "" {
			fmt.Fprintf(os.Stderr, "%s makes that a failure.\n", testenv.EnvNoSkip)
			return 1
		}
		return code
	}
	code := run(command, signals, testenv.EnvPostgresURL+"="+server.URL)
	if err := server.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "withpostgres:", err)
	}
	return code
}

// startOrInstall starts a server. If none is installed, it first installs one with micromamba or conda.
func startOrInstall(options testenv.PostgresOptions) (*testenv.PostgresServer, error) {
	server, err := testenv.StartPostgres(options)
	if !errors.Is(err, testenv.ErrNoPostgres) {
		return server, err
	}
	for _, installer := range []string{"micromamba", "conda"} {
		if _, missing := exec.LookPath(installer); missing != nil {
			continue
		}
		err = install(installer)
		if err == nil {
			return testenv.StartPostgres(options)
		}
	}
	return nil, err
}

func install(installer string) error {
	root, err := testenv.RepoRoot()
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Installing PostgreSQL into %s with %s.\n", testenv.PostgresPrefix, installer)
	cmd := exec.Command(installer, "create", "--yes", "--quiet", "--prefix", filepath.Join(root, testenv.PostgresPrefix),
		"--override-channels", "--channel", "conda-forge", "postgresql")
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("install PostgreSQL with %s: %w", installer, err)
	}
	return nil
}

// run runs the command, passing signals on, and returns its exit code as a shell would.
func run(command []string, signals <-chan os.Signal, env ...string) int {
	const signalled, notRunnable = 128, 127
	select {
	case s := <-signals:
		return signalled + int(s.(syscall.Signal))
	default:
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), env...)
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "withpostgres:", err)
		return notRunnable
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // it may have just ended
		}
	}()
	_ = cmd.Wait() // ProcessState says how it ended
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return signalled + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}
