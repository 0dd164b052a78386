// Package simulator is a garden in memory. It is an HTTP server on loopback that serves enough of the
// Kubernetes and Gardener APIs for the broker's real clients, with a gardenlet that only writes statuses. It
// also acts as the management cluster, and as the API server of each Shoot.
//
// It creates no clusters and has no authentication or authorization: any local process can do anything, and
// the credentials that it issues are never checked. It speaks only JSON, so clients must set that content
// type. The tests in test/contract check that it behaves like a real Gardener.
package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/trellis-broker/trellis/internal/simulator/kubeapi"
)

// Identity is the garden's cluster identity.
const Identity = "simulated"

// Options configures a Garden.
type Options struct {
	// Pace is how long a creation, reconciliation or deletion takes, with a few progress reports on the way.
	// With the default, 0, it finishes at once. A migration takes twice as long.
	Pace time.Duration
	// MaxKubeconfigLifetime caps the lifetime of an admin kubeconfig. The default is a day.
	MaxKubeconfigLifetime time.Duration
}

// Garden is a running simulated garden that offers the sample landscape.
type Garden struct {
	url       string
	server    *http.Server
	gardenlet *gardenlet
	secrets   *kubeapi.Store
	running   sync.WaitGroup
}

// Start starts a garden on a free loopback port. The caller must Close it.
func Start(options Options) (*Garden, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the simulated garden: %w", err)
	}
	g := &Garden{url: "http://" + listener.Addr().String()}
	runtimes := newRuntimes(g.url)
	g.gardenlet = newGardenlet(options.Pace, runtimes)

	namespaces := namespaceResource()
	namespaces.Written = g.gardenlet.namespaceWritten
	api := kubeapi.NewServer(namespaces)
	stores, err := bootstrap(api)
	if err != nil {
		g.gardenlet.stop()
		return nil, errors.Join(fmt.Errorf("bootstrap the simulated garden: %w", err), listener.Close())
	}
	maxSeconds := cmp.Or(int64(options.MaxKubeconfigLifetime.Seconds()), maxKubeconfigLifetime)
	shoots := api.Register(shootResource(stores, kubeconfigIssuer(maxSeconds), g.gardenlet.enqueue))
	g.secrets = stores.secrets
	runtimes.shoots = shoots
	g.gardenlet.shoots = shoots
	g.gardenlet.namespaces = api.Namespaces()

	mux := http.NewServeMux()
	mux.Handle("/", api)
	mux.Handle(runtimesPath+"{shoot}/", runtimes)
	g.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	g.running.Go(g.gardenlet.run)
	g.running.Go(func() { _ = g.server.Serve(listener) }) // it ends with Close
	return g, nil
}

// Config returns a new client configuration for the garden: JSON, and no client-side rate limit.
func (g *Garden) Config() *rest.Config {
	return &rest.Config{Host: g.url, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
}

// Kubeconfig returns a kubeconfig for the garden.
func (g *Garden) Kubeconfig() []byte { return kubeconfig(Identity, g.url, time.Time{}) }

// Restore stores a finished Shoot and its Secret as they are, without admission or the gardenlet. It lets a
// benchmark build a large fleet quickly.
func (g *Garden) Restore(shoot *gardener.Shoot, secret *corev1.Secret) error {
	return errors.Join(g.gardenlet.shoots.Restore(shoot), g.secrets.Restore(secret))
}

// Close stops the garden and cuts its connections. It may be called more than once.
func (g *Garden) Close() {
	g.server.Close()
	g.gardenlet.stop()
	g.running.Wait()
}
