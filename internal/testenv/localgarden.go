package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// ErrNoLocalGarden says that the localgarden binary has not been built.
var ErrNoLocalGarden = errors.New("bin/localgarden was not found")

// Garden is a running local garden.
type Garden struct {
	Dir    string
	Binary string
	// AdminKubeconfig is the path of a kubeconfig with every right; BrokerKubeconfig has only the broker's.
	AdminKubeconfig, BrokerKubeconfig string
	// Admin and Broker are those kubeconfigs, loaded, without a client-side rate limit.
	Admin, Broker *rest.Config
	Process       *Process
}

// LocalGarden runs `localgarden up` with the given flags until the test ends. Without the binary
// the test is skipped.
func LocalGarden(t testing.TB, flags ...string) *Garden {
	t.Helper()
	g, err := StartLocalGarden(flags...)
	if errors.Is(err, ErrNoLocalGarden) {
		Skip(t, "the local garden: run `make build`, or set "+EnvLocalGarden)
	}
	require.NoError(t, err)
	t.Cleanup(func() {
		g.Process.cleanUp(t)
		require.NoError(t, g.Stop())
	})
	return g
}

// SharedGarden is one local garden for all the tests of a package. It starts on the first call of Get.
type SharedGarden struct {
	Flags []string

	once   sync.Once
	garden *Garden
	err    error
}

// Get returns the garden.
func (s *SharedGarden) Get(t testing.TB) *Garden {
	t.Helper()
	s.once.Do(func() { s.garden, s.err = StartLocalGarden(s.Flags...) })
	if errors.Is(s.err, ErrNoLocalGarden) {
		Skip(t, s.err.Error())
	}
	require.NoError(t, s.err)
	return s.garden
}

// Main is the body of a TestMain: it runs the tests, and stops the garden.
func (s *SharedGarden) Main(m *testing.M) {
	code := m.Run()
	if s.garden != nil {
		if err := s.garden.Stop(); err != nil {
			fmt.Println(err)
			code = 1
		}
	}
	os.Exit(code)
}

// StartLocalGarden is LocalGarden for TestMain. The error is ErrNoLocalGarden when there is no
// binary. The caller must Stop the garden.
func StartLocalGarden(flags ...string) (*Garden, error) {
	binary, err := findLocalGarden()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "trellis-garden-")
	if err != nil {
		return nil, err
	}
	g := &Garden{
		Dir:              dir,
		Binary:           binary,
		AdminKubeconfig:  filepath.Join(dir, "admin.kubeconfig"),
		BrokerKubeconfig: filepath.Join(dir, "broker.kubeconfig"),
	}
	if err := g.start(flags); err != nil {
		return nil, errors.Join(err, g.Stop())
	}
	return g, nil
}

// Stop ends the garden with SIGTERM and removes its state.
func (g *Garden) Stop() error {
	var err error
	if g.Process != nil {
		err = g.Process.Stop()
	}
	return errors.Join(err, os.RemoveAll(g.Dir))
}

func (g *Garden) start(flags []string) (err error) {
	args := append([]string{"up", "--dir", g.Dir}, flags...)
	g.Process, err = Launch(exec.Command(g.Binary, args...))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	if _, err := g.Process.WaitForStdoutLine(ctx, "ready"); err != nil {
		return err
	}
	g.Admin, err = loadKubeconfig(g.AdminKubeconfig)
	if err != nil {
		return err
	}
	g.Broker, err = loadKubeconfig(g.BrokerKubeconfig)
	return err
}

func findLocalGarden() (string, error) {
	if binary := os.Getenv(EnvLocalGarden); binary != "" {
		return binary, nil // a wrong path is a mistake to report, not a reason to skip
	}
	root, err := RepoRoot()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "localgarden")
	if !exists(binary) {
		return "", ErrNoLocalGarden
	}
	return binary, nil
}

func loadKubeconfig(path string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", path, err)
	}
	config.QPS = -1
	return config, nil
}
