package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// PostgresOptions configures StartPostgres.
type PostgresOptions struct {
	// Fsync makes commits durable, as a benchmark needs. Tests are much faster without.
	Fsync bool
}

// PostgresServer is a private PostgreSQL server on loopback. Its methods are not for concurrent use.
type PostgresServer struct {
	// URL reaches the server as its superuser. It stays the same across Restart.
	URL string

	options PostgresOptions
	bin     string
	dir     string
	port    int
	owner   *syscall.Credential // set only when running as root, because PostgreSQL refuses to run as root
	process *Process
}

// StartPostgres starts a server with its data in a temporary directory. The error is ErrNoPostgres
// when none is installed. The caller must Stop it; it also stops when the caller dies.
func StartPostgres(options PostgresOptions) (*PostgresServer, error) {
	bin, err := FindPostgres()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "trellis-postgres-")
	if err != nil {
		return nil, err
	}
	s := &PostgresServer{options: options, bin: bin, dir: dir}
	err = s.initialize()
	if err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Halt shuts the server down, cutting its connections, and keeps its data for Restart.
func (s *PostgresServer) Halt() error {
	if s.process == nil {
		return nil
	}
	return s.process.Stop()
}

// Restart halts the server if it runs, and returns once it serves the same data again.
func (s *PostgresServer) Restart() error {
	if err := s.Halt(); err != nil {
		return err
	}
	return s.start()
}

// Stop ends the server and removes its data.
func (s *PostgresServer) Stop() error { return errors.Join(s.Halt(), os.RemoveAll(s.dir)) }

func (s *PostgresServer) initialize() (err error) {
	// Without a password, any user of the machine could run programs as the server's owner.
	password := rand.Text()
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		s.owner, err = chownToUnprivilegedUser(s.dir, passwordFile)
		if err != nil {
			return err
		}
	}
	initdb := s.command("initdb", "--pgdata=data", "--username=trellis", "--pwfile="+passwordFile,
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		if s.owner != nil {
			return fmt.Errorf("%s as user %d, who must be able to reach it and %s: %w\n%s",
				initdb.Path, s.owner.Uid, s.dir, err, out)
		}
		return fmt.Errorf("%s: %w\n%s", initdb.Path, err, out)
	}
	s.port, err = FreePort()
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("postgres://trellis:%s@127.0.0.1:%d/postgres?sslmode=disable", password, s.port)
	return nil
}

func (s *PostgresServer) start() (err error) {
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port),
		"-c", "unix_socket_directories=", "-c", "max_connections=400"}
	if !s.options.Fsync {
		args = append(args, "-c", "fsync=off", "-c", "full_page_writes=off")
	}
	// SIGINT is PostgreSQL's fast shutdown; on SIGTERM it would wait for every client to leave.
	s.process, err = launch(s.command("postgres", args...), syscall.SIGINT)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	_, err = s.process.WaitForLine(ctx, "database system is ready to accept") // a standby adds "read-only"
	return err
}

func (s *PostgresServer) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "LC_ALL=C") // start reads the log, so it must be in English
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

// chownToUnprivilegedUser gives files to an unprivileged user, and returns that user.
func chownToUnprivilegedUser(paths ...string) (*syscall.Credential, error) {
	account, err := unprivilegedUser()
	if err != nil {
		return nil, fmt.Errorf("find a user other than root to run PostgreSQL: %w", err)
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := os.Chown(path, uid, gid); err != nil {
			return nil, err
		}
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil //nolint:gosec // ids have 32 bits
}

func unprivilegedUser() (*user.User, error) {
	if account, err := user.Lookup("postgres"); err == nil {
		return account, nil
	}
	return user.Lookup("nobody")
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
