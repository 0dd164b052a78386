package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// PgBouncer starts a PgBouncer before a server, for the length of a test, and returns the URL that leads through it.
// Each setting is a line of pgbouncer.ini. The test is skipped if the program is missing.
func PgBouncer(t testing.TB, server *PostgresServer, settings ...string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // which only root has in its PATH
	}
	if !exists(program) {
		Skip(t, "pgbouncer")
	}
	port, err := FreePort()
	require.NoError(t, err)
	users := filepath.Join(server.dir, fmt.Sprintf("pgbouncer-%d.users", port))
	config := filepath.Join(server.dir, fmt.Sprintf("pgbouncer-%d.ini", port))
	require.NoError(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", "trellis", server.password()), 0o600))
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
%s
`, server.port, port, users, strings.Join(settings, "\n")), 0o600))

	// PgBouncer refuses to run as root. It changes its user itself, since that user may not reach the program.
	cmd := exec.Command(program, config)
	if server.owner != nil {
		_, err = chownToUnprivilegedUser(users, config)
		require.NoError(t, err)
		account, err := unprivilegedUser()
		require.NoError(t, err)
		cmd = exec.Command(program, "--user="+account.Username, config)
	}
	process, err := launch(cmd, syscall.SIGQUIT) // on SIGTERM, newer versions wait for every client to leave
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err = process.WaitForLine(ctx, "process up")
	require.NoError(t, err)
	return server.URLAt(fmt.Sprintf("127.0.0.1:%d", port))
}
