// Package garden starts the parts of a local garden in order, and stops them in reverse.
package garden

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trellis-broker/trellis/charts"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/localgarden/internal/bootstrap"
	"github.com/trellis-broker/trellis/localgarden/internal/child"
	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
	"github.com/trellis-broker/trellis/localgarden/internal/etcd"
	"github.com/trellis-broker/trellis/localgarden/internal/kube"
	"github.com/trellis-broker/trellis/localgarden/internal/pki"
	"github.com/trellis-broker/trellis/localgarden/internal/ports"
)

// Options are the flags of `localgarden up`.
type Options struct {
	Dir                string
	SharedControlPlane bool
	MaxClusters        int
	MaintenanceWindows bool
}

func (o Options) validate() error {
	if o.Dir == "" {
		return errors.New("--dir is required: name a directory for the garden's state")
	}
	if o.MaxClusters < 1 {
		return fmt.Errorf("--max-clusters is %d, and must be at least 1", o.MaxClusters)
	}
	return nil
}

// garden holds the components that have been started.
type garden struct {
	options Options
	dir     *directory
	// abort ends the run because a part has failed.
	abort context.CancelCauseFunc
	stops []func()

	ports    *ports.Book
	etcd     *etcd.Server
	keys     *kube.Keys
	kube     *kube.Server
	client   client.Client
	clusters cluster.Pool
}

// Up runs a garden until ctx ends or one of the garden's own servers stops. Only the second case is an error.
// It writes one line to out when the garden is ready, and stops all its processes before it returns.
func Up(ctx context.Context, options Options, out io.Writer) error {
	if err := options.validate(); err != nil {
		return err
	}
	dir, err := openDirectory(options)
	if err != nil {
		return err
	}
	defer dir.lock.Close()

	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	g := &garden{options: options, dir: dir, abort: abort}
	if err := g.start(running); err != nil {
		abort(err)
	} else {
		fmt.Fprintf(out, "The local garden is ready at %s; its kubeconfigs are in %s\n", g.kube.Admin.URL, dir.root)
	}

	<-running.Done()
	var failure error
	if ctx.Err() == nil {
		failure = context.Cause(running)
	}
	failure = errors.Join(failure, dir.removeKubeconfigs())
	for _, stop := range slices.Backward(g.stops) {
		stop()
	}
	return failure
}

func (g *garden) start(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		g.startLog,
		g.startEtcd,
		g.startKubernetes,
		g.createCRDs,
		g.startGardener,
		g.startClusters,
		g.bootstrap,
		g.startControllers,
		g.writeKubeconfigs,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// server is a process that the garden needs. If it exits, the garden stops.
type server interface {
	Exited() <-chan struct{}
	Err() error
	Stop()
}

func (g *garden) supervise(s server) {
	g.stops = append(g.stops, s.Stop)
	go func() {
		<-s.Exited()
		g.abort(s.Err())
	}()
}

// startLog sends this process's own log to a file. The file is never closed, so shutdown can still log.
func (g *garden) startLog(context.Context) error {
	file, err := child.CreateLog(g.dir.log("gardenlet"))
	if err != nil {
		return err
	}
	logger := logr.FromSlogHandler(slog.NewTextHandler(file, nil))
	klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))
	log.SetLogger(logger)
	return nil
}

func (g *garden) startEtcd(ctx context.Context) (err error) {
	if g.ports, err = ports.Open(g.dir.path("ports.json")); err != nil {
		return err
	}
	if g.etcd, err = etcd.Start(ctx, g.dir.path("etcd"), g.dir.log("etcd"), g.ports); err != nil {
		return err
	}
	g.supervise(g.etcd)
	return nil
}

func (g *garden) startKubernetes(ctx context.Context) error {
	port, err := g.ports.Claim("garden")
	if err != nil {
		return err
	}
	if g.keys, err = kube.LoadKeys(g.dir.path("garden", "pki"), pki.ECDSA); err != nil {
		return err
	}
	g.kube, err = kube.Start(ctx, kube.Config{Keys: g.keys, Port: port, Flags: g.etcd.Flags("/garden"), LogPath: g.dir.log("kube-apiserver")})
	if err != nil {
		return err
	}
	g.supervise(g.kube)
	scheme, err := newScheme()
	if err != nil {
		return err
	}
	g.client, err = client.New(g.kube.Admin.Config(), client.Options{Scheme: scheme})
	return err
}

// createCRDs runs early, because Kubernetes delays creating a custom resource for five seconds after its CRD.
func (g *garden) createCRDs(ctx context.Context) error { return bootstrap.Definitions(ctx, g.client) }

func (g *garden) startClusters(ctx context.Context) (err error) {
	host := cluster.NewHost(g.dir.root, g.etcd, g.ports)
	if g.options.SharedControlPlane {
		g.clusters, err = cluster.Shared(host)
	} else {
		g.clusters, err = cluster.Dedicated(ctx, host, g.options.MaxClusters)
	}
	if err != nil {
		return err
	}
	g.stops = append(g.stops, g.clusters.Stop)
	return nil
}

func (g *garden) bootstrap(ctx context.Context) error {
	if err := bootstrap.Landscape(ctx, g.client, g.dir.Identity); err != nil {
		return err
	}
	return bootstrap.Rights(ctx, g.client, charts.Rights)
}

// writeKubeconfigs signals that the garden is ready, so it first waits for the clusters of earlier runs.
func (g *garden) writeKubeconfigs(ctx context.Context) error {
	g.clusters.Await(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	broker := g.kube.Admin
	var err error
	if broker.User, err = g.keys.ClientCA.Client(bootstrap.BrokerUser); err != nil {
		return err
	}
	return errors.Join(
		g.kube.Admin.WriteKubeconfig(g.dir.path(adminKubeconfig), landscape.Namespace),
		broker.WriteKubeconfig(g.dir.path(brokerKubeconfig), landscape.Namespace),
	)
}
