package auth

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/internal/smallfile"
)

// reloadInterval is how long the files are cached. The first connection after that reads them again.
const reloadInterval = time.Second

// TLS serves a certificate from files, and reloads them when they change.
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
	return &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: t.configForClient}, nil
}

func (t *TLS) configForClient(*tls.ClientHelloInfo) (*tls.Config, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.readAt) >= reloadInterval {
		if err := t.load(); err != nil {
			t.Logger.Warn("keeping the TLS certificate that was read before", "error", err)
		}
	}
	return t.current, nil
}

func (t *TLS) load() error {
	t.readAt = time.Now()
	var files [3][]byte
	for i, path := range []string{t.CertFile, t.KeyFile, t.ClientCAFile} {
		if path == "" {
			continue
		}
		file, err := smallfile.Read(path)
		if err != nil {
			return err
		}
		files[i] = file
	}
	content := bytes.Join(files[:], nil)
	if t.current != nil && bytes.Equal(content, t.content) {
		return nil
	}
	t.content = content // even if it is invalid, so that the same mistake is logged only once
	certificate, err := tls.X509KeyPair(files[0], files[1])
	if err != nil {
		return fmt.Errorf("%s and %s: %w", t.CertFile, t.KeyFile, err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{certificate}}
	if t.ClientCAFile != "" {
		config.ClientAuth = tls.VerifyClientCertIfGiven
		config.ClientCAs = x509.NewCertPool()
		if !config.ClientCAs.AppendCertsFromPEM(files[2]) {
			return errors.New(t.ClientCAFile + " holds no PEM certificate")
		}
	}
	t.current = config
	return nil
}

// CertificateNames returns the whole subject and the common name of a client certificate that the TLS handshake
// has verified, or nothing.
func CertificateNames(r *http.Request) []string {
	if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
		return nil
	}
	subject := r.TLS.VerifiedChains[0][0].Subject
	return []string{subject.String(), subject.CommonName}
}
