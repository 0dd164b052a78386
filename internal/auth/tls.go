package auth

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

// reloadInterval is how old the files' contents may be when a connection is made.
const reloadInterval = time.Second

// TLS serves a certificate from files, and takes up changes to them without a restart.
type TLS struct {
	CertFile, KeyFile string
	// ClientCAFile, if set, lets a client authenticate with a certificate from these authorities.
	ClientCAFile string
	Logger       *slog.Logger

	mu      sync.Mutex
	readAt  time.Time
	content []byte
	current *tls.Config
}

// Config reads the files, and returns a server's configuration.
func (t *TLS) Config() (*tls.Config, error) {
	if err := t.load(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if time.Since(t.readAt) >= reloadInterval {
			if err := t.load(); err != nil {
				t.Logger.Warn("keeping the TLS certificate that was read before", "error", err)
			}
		}
		return t.current, nil
	}}, nil
}

func (t *TLS) load() error {
	t.readAt = time.Now()
	var files [3][]byte
	for i, path := range []string{t.CertFile, t.KeyFile, t.ClientCAFile} {
		var err error
		if files[i], err = os.ReadFile(path); err != nil && path != "" {
			return err
		}
	}
	content := bytes.Join(files[:], nil)
	if t.current != nil && bytes.Equal(content, t.content) {
		return nil
	}
	t.content = content
	certificate, err := tls.X509KeyPair(files[0], files[1])
	if err != nil {
		return fmt.Errorf("%s and %s: %w", t.CertFile, t.KeyFile, err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{certificate}}
	if t.ClientCAFile != "" {
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
		if !config.ClientCAs.AppendCertsFromPEM(files[2]) {
			return errors.New(t.ClientCAFile + " holds no PEM certificate")
		}
	}
	t.current = config
	return nil
}

// Certificate accepts a client certificate that the handshake has verified and, if any subjects
// are given, whose common name or whole subject is one of them.
func Certificate(subjects []string) Check {
	return func(r *http.Request) error {
		if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
			return ErrRefused
		}
		subject := r.TLS.VerifiedChains[0][0].Subject
		return refuseUnless(len(subjects) == 0 || slices.Contains(subjects, subject.CommonName) || slices.Contains(subjects, subject.String()))
	}
}
