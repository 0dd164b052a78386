// Package embedded holds the entry points of the programs that are linked into this one.
package embedded

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	gardenerapiserver "github.com/gardener/gardener/cmd/gardener-apiserver/app"
	"github.com/gardener/gardener/pkg/apiserver/features"
	"go.etcd.io/etcd/server/v3/etcdmain"
	"k8s.io/component-base/cli"
	kubectl "k8s.io/kubectl/pkg/cmd"
	kubectlutil "k8s.io/kubectl/pkg/cmd/util"
	kubeapiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"

	"github.com/trellis-broker/trellis/localgarden/internal/child"
)

// Server returns the main function of the named server, which returns its exit code. Each server
// owns process-wide state (flags, feature gates, signals), so each runs as a child process.
func Server(name string) (func(args []string) int, bool) {
	var serve func() int
	switch child.Program(name) {
	case child.Etcd:
		serve = serveEtcd
	case child.KubeAPIServer:
		serve = serveKubernetes
	case child.GardenerAPIServer:
		serve = serveGardener
	default:
		return nil, false
	}
	return func(args []string) int {
		child.ExitWithParent()
		os.Args = append([]string{name}, args...)
		return serve()
	}, true
}

func serveEtcd() int {
	etcdmain.Main(os.Args)
	return 0
}

func serveKubernetes() int { return cli.Run(kubeapiserver.NewAPIServerCommand()) }

func serveGardener() int {
	features.RegisterFeatureGates()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if gardenerapiserver.NewCommand().ExecuteContext(ctx) != nil {
		return 1 // the command has printed the error
	}
	return 0
}

// Kubectl runs kubectl, and exits the process as kubectl does if that fails.
func Kubectl(args []string) {
	os.Args = append([]string{"kubectl"}, args...)
	kubectlutil.CheckErr(cli.RunNoErrOutput(kubectl.NewDefaultKubectlCommand()))
}
