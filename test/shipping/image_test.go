//go:build e2e

package shipping

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// TestImage follows the Dockerfile as far as one can without a container engine.
func TestImage(t *testing.T) {
	database, dockerfile := testenv.Postgres(t), read(t, repo(t), "Dockerfile")
	instruction := func(pattern string) string {
		match := regexp.MustCompile(`(?m)^` + pattern + `$`).FindStringSubmatch(dockerfile)
		require.NotNil(t, match, pattern)
		return match[1]
	}
	assert.Contains(t, read(t, repo(t), "go.mod"), "\ngo "+instruction(`FROM .*golang:(\S+) AS build`)+"\n")

	build := exec.Command("sh", "-c", instruction(`RUN (.*go build.*)`))
	build.Dir = buildContext(t)
	build.Env = append(os.Environ(), "CGO_ENABLED=1", "VERSION=v1.2.3", "TARGETOS="+runtime.GOOS, "TARGETARCH="+runtime.GOARCH)
	run(t, build)

	var entrypoint, args []string
	require.NoError(t, json.Unmarshal([]byte(instruction(`ENTRYPOINT (.*)`)), &entrypoint))
	require.NoError(t, json.Unmarshal([]byte(instruction(`CMD (.*)`)), &args))
	root := t.TempDir()
	program := filepath.Join(root, entrypoint[0])
	require.NoError(t, os.Rename(filepath.Join(build.Dir, instruction(`COPY --from=build /src/(\S+) `+entrypoint[0])), program))
	require.NoError(t, os.Chmod(program, 0o555))
	require.NoError(t, os.Chmod(root, 0o555))
	t.Cleanup(func() { assert.NoError(t, os.Chmod(root, 0o700)) })

	binary, err := elf.Open(program)
	require.NoError(t, err)
	defer binary.Close()
	assert.False(t, slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), "it needs a dynamic loader")
	assert.Equal(t, "trellis v1.2.3\n", run(t, exec.Command(program, "version")))

	var user syscall.Credential
	_, err = fmt.Sscanf(instruction(`USER (.*)`), "%d:%d", &user.Uid, &user.Gid)
	require.NoError(t, err)
	require.NotZero(t, user.Uid)

	command := exec.Command(program, append(args, "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0", "--simulate", "--simulate-pace=0")...)
	command.Dir, command.Env = root, append(secretVariables(), "TRELLIS_DATABASE_URL="+database, "TMPDIR="+root)
	if os.Geteuid() == 0 { // which alone can take the image's user, and make the directory all that there is
		command.Path, command.Dir, command.SysProcAttr = entrypoint[0], "/", &syscall.SysProcAttr{Chroot: root, Credential: &user}
	}
	broker := harness.ServeCommand(t, command)
	broker.Provision("demo", "aws", "")
	broker.Bound("demo", "key", "")
	broker.Deprovision("demo")
}

func TestTheBuildContextHoldsNoCredentials(t *testing.T) {
	patterns := ignorePatterns(t)
	for _, name := range []string{".local/credentials", ".git/config", "garden.kubeconfig", "trellis.db", "charts/trellis/my-values.yaml"} {
		assert.True(t, ignored(patterns, name), name)
	}
}

func secretVariables() []string {
	return []string{
		"TRELLIS_BROKER_USERNAME=" + harness.Secrets.Username, "TRELLIS_BROKER_PASSWORD=" + harness.Secrets.Password,
		"TRELLIS_ADMIN_TOKEN=" + harness.Secrets.AdminToken, "TRELLIS_ENCRYPTION_KEYS=" + harness.Secrets.EncryptionKeys,
	}
}

// buildContext copies what .dockerignore lets through.
func buildContext(t *testing.T) string {
	root, context, patterns := repo(t), t.TempDir(), ignorePatterns(t)
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		holdsAnException := slices.ContainsFunc(patterns, func(line string) bool { return strings.HasPrefix(line, "!"+name+"/") })
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && ignored(patterns, name) && !holdsAnException:
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(filepath.Join(context, name), 0o700)
		case ignored(patterns, name):
			return nil
		}
		return os.WriteFile(filepath.Join(context, name), []byte(read(t, root, name)), 0o600)
	}))
	return context
}

func ignorePatterns(t *testing.T) []string {
	return slices.DeleteFunc(strings.Split(read(t, repo(t), ".dockerignore"), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

// ignored knows as much of the syntax as the file uses: a pattern covers a path and all below it,
// may begin with ! or **/, and the last that matches decides.
func ignored(patterns []string, name string) (excluded bool) {
	for _, line := range patterns {
		pattern, exception := strings.CutPrefix(line, "!")
		pattern, anywhere := strings.CutPrefix(pattern, "**/")
		for part := name; part != "."; part = path.Dir(part) {
			subject := part
			if anywhere {
				subject = path.Base(part)
			}
			if matches, _ := path.Match(pattern, subject); matches {
				excluded = !exception
			}
		}
	}
	return excluded
}
