package admission

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trellis-broker/trellis/internal/testenv"
)

// All tests share one garden, and one record of what its webhooks have answered.
var (
	garden  *testenv.Garden
	reviews reviewLog
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	log.SetLogger(logr.Discard())
	if err := os.Setenv(testenv.EnvNoSkip, "1"); err != nil {
		return err
	}
	if garden, err = testenv.StartLocalGarden("--shared-control-plane"); err != nil {
		return fmt.Errorf("start the local garden, which `make build` makes: %w", err)
	}
	defer func() { err = errors.Join(err, garden.Stop()) }()

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	admin, err := serveWebhooks(ctx, garden.Admin, &reviews)
	if err != nil {
		return fmt.Errorf("serve the webhooks: %w", err)
	}
	if err := completeLandscape(ctx, admin); err != nil {
		return fmt.Errorf("complete the landscape: %w", err)
	}
	m.Run()
	return nil
}
