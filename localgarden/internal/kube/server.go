// Package kube runs a Kubernetes control plane without nodes: a kube-apiserver, and the few
// controllers that its API needs to behave. The garden is one of these, and so is each cluster.
package kube

import (
	"context"
	"slices"
	"strconv"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"

	"github.com/trellis-broker/trellis/localgarden/internal/child"
	"github.com/trellis-broker/trellis/localgarden/internal/pki"
	"github.com/trellis-broker/trellis/localgarden/internal/ports"
)

// ServiceAccountIssuer has no port in it, which keeps tokens valid when the port has to change.
const ServiceAccountIssuer = "https://kubernetes.default.svc"

// Config describes a control plane.
type Config struct {
	Keys *Keys
	Port int
	// Flags are further arguments of kube-apiserver, which must say where its etcd is.
	Flags   []string
	LogPath string
}

// Server is a running control plane.
type Server struct {
	*child.Process
	// Admin has full access, and Client acts as Admin.
	Admin  pki.Access
	Client kubernetes.Interface

	stopControllers func()
}

// Start runs a control plane and waits until it is ready. It runs until Stop, even if ctx ends.
func Start(ctx context.Context, config Config) (*Server, error) {
	keyFlags, err := config.Keys.flags()
	if err != nil {
		return nil, err
	}
	admin, err := config.Keys.ClientCA.Client("localgarden", user.SystemPrivilegedGroup)
	if err != nil {
		return nil, err
	}
	s := &Server{
		Admin:           pki.Access{URL: ports.URL(config.Port), ServerCA: config.Keys.ServerCA.Cert, User: admin},
		stopControllers: func() {},
	}
	if s.Client, err = kubernetes.NewForConfig(s.Admin.Config()); err != nil {
		return nil, err
	}

	args := slices.Concat(keyFlags, config.Flags, []string{
		"--bind-address=127.0.0.1",
		"--secure-port=" + strconv.Itoa(config.Port),
		"--advertise-address=127.0.0.1",
		// The endpoints of the kubernetes Service may not be a loopback address.
		"--endpoint-reconciler-type=none",
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + ServiceAccountIssuer,
		"--service-cluster-ip-range=10.104.0.0/16",
		"--allow-privileged",
		"--profiling=false",
	})
	if s.Process, err = child.Start(child.KubeAPIServer, args, config.LogPath); err != nil {
		return nil, err
	}
	if err := s.finishStart(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) finishStart(ctx context.Context) error {
	if err := s.Await(ctx, Probe(s.Client)); err != nil {
		return err
	}
	if err := s.startControllers(ctx); err != nil {
		return err
	}
	return s.Await(ctx, s.rolesAggregated)
}

// Probe returns a check that passes once the client's API server takes requests.
func Probe(client kubernetes.Interface) func(context.Context) error {
	return func(ctx context.Context) error {
		return client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	}
}

// Stop ends the controllers and the process.
func (s *Server) Stop() {
	s.stopControllers()
	s.Process.Stop()
}
