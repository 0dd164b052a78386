// Package etcd runs the one etcd that the garden and all clusters share, each under its own prefix.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/trellis-broker/trellis/localgarden/internal/child"
	"github.com/trellis-broker/trellis/localgarden/internal/pki"
	"github.com/trellis-broker/trellis/localgarden/internal/ports"
)

// Server is a running etcd. It demands a client certificate, since every user of the machine can
// reach a loopback port.
type Server struct {
	*child.Process

	url     string
	caFile  string
	serving pki.Files
	user    pki.Files
	client  *clientv3.Client
}

// Start runs etcd with its keys and data in dir, and waits until it answers.
func Start(ctx context.Context, dir, logPath string, book *ports.Book) (*Server, error) {
	s := &Server{}
	if err := s.issueCertificates(filepath.Join(dir, "pki")); err != nil {
		return nil, err
	}
	clientPort, clientErr := book.Claim("etcd")
	peerPort, peerErr := book.Claim("etcd-peer")
	if err := errors.Join(clientErr, peerErr); err != nil {
		return nil, err
	}
	s.url = ports.URL(clientPort)

	var err error
	if s.Process, err = child.Start(child.Etcd, s.args(dir, ports.URL(peerPort)), logPath); err != nil {
		return nil, err
	}
	if err := s.connect(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) issueCertificates(dir string) error {
	ca, err := pki.LoadAuthority(dir, "ca-etcd", pki.ECDSA)
	if err != nil {
		return err
	}
	s.caFile = ca.CertFile
	serving, servingErr := ca.Server("etcd")
	user, userErr := ca.Client("localgarden")
	if err := errors.Join(servingErr, userErr); err != nil {
		return err
	}
	s.serving, servingErr = serving.Save(dir, "server")
	s.user, userErr = user.Save(dir, "client")
	return errors.Join(servingErr, userErr)
}

func (s *Server) args(dir, peerURL string) []string {
	return []string{
		"--data-dir=" + filepath.Join(dir, "data"),
		"--listen-client-urls=" + s.url,
		"--advertise-client-urls=" + s.url,
		"--cert-file=" + s.serving.Cert,
		"--key-file=" + s.serving.Key,
		"--trusted-ca-file=" + s.caFile,
		"--client-cert-auth",
		"--listen-peer-urls=" + peerURL,
		"--initial-advertise-peer-urls=" + peerURL,
		"--initial-cluster=default=" + peerURL,
		"--peer-cert-file=" + s.serving.Cert,
		"--peer-key-file=" + s.serving.Key,
		"--peer-trusted-ca-file=" + s.caFile,
		"--peer-client-cert-auth",
		"--enable-grpc-gateway=false",
		"--log-level=warn",
	}
}

func (s *Server) connect(ctx context.Context) error {
	tlsConfig, err := transport.TLSInfo{CertFile: s.user.Cert, KeyFile: s.user.Key, TrustedCAFile: s.caFile}.ClientConfig()
	if err != nil {
		return err
	}
	// The first attempts fail because etcd is not listening yet, and gRPC would wait a second after each.
	eager := backoff.DefaultConfig
	eager.BaseDelay /= 20
	s.client, err = clientv3.New(clientv3.Config{
		Endpoints:   []string{s.url},
		TLS:         tlsConfig,
		Logger:      zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: eager, MinConnectTimeout: backoff.DefaultConfig.MaxDelay})},
	})
	if err != nil {
		return fmt.Errorf("connect to etcd: %w", err)
	}
	return s.Await(ctx, func(ctx context.Context) error {
		_, err := s.client.Get(ctx, "probe")
		return err
	})
}

// Flags returns the arguments that make an API server store its objects under prefix.
func (s *Server) Flags(prefix string) []string {
	return []string{
		"--etcd-servers=" + s.url,
		"--etcd-prefix=" + prefix,
		"--etcd-cafile=" + s.caFile,
		"--etcd-certfile=" + s.user.Cert,
		"--etcd-keyfile=" + s.user.Key,
	}
}

// Erase deletes what an API server has stored under prefix.
func (s *Server) Erase(ctx context.Context, prefix string) error {
	// Without the slash, erasing /clusters/a would also erase /clusters/ab.
	if _, err := s.client.Delete(ctx, prefix+"/", clientv3.WithPrefix()); err != nil {
		return fmt.Errorf("erase %s from etcd: %w", prefix, err)
	}
	return nil
}

// Stop ends the process.
func (s *Server) Stop() {
	if s.client != nil {
		s.client.Close()
	}
	s.Process.Stop()
}
