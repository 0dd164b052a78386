// Command trellis is an Open Service Broker that sells Kubernetes clusters, and the tools to use it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/trellis-broker/trellis/internal/cli"
)

// version is set by the release build.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, version))
}
