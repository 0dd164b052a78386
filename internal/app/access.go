package app

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/trellis-broker/trellis/internal/auth"
)

const factIssuer = "oidc-issuer"

// platformCheck returns every way in which a platform may authenticate.
func (a *App) platformCheck(ctx context.Context) (auth.Check, error) {
	c, secrets := a.config, a.config.Secrets
	checks := []auth.Check{auth.Basic(secrets.Username, secrets.Password)}
	if secrets.SecondUsername != "" {
		checks = append(checks, auth.Basic(secrets.SecondUsername, secrets.SecondPassword))
	}
	if c.TLSClientCA != "" {
		checks = append(checks, auth.Certificate(c.TLSClientSubjects))
	}
	if c.OIDCIssuer != "" {
		issuer, err := a.meetIssuer(ctx)
		if err != nil {
			return nil, err
		}
		checks = append(checks, issuer.Check)
	}
	return auth.Any(checks...), nil
}

func (a *App) meetIssuer(ctx context.Context) (*auth.Issuer, error) {
	issuer := &auth.Issuer{URL: a.config.OIDCIssuer, Audience: a.config.OIDCAudience, Scope: a.config.OIDCScope}
	if path := a.config.OIDCCA; path != "" {
		pem, err := os.ReadFile(path)
		roots := x509.NewCertPool()
		if err == nil && !roots.AppendCertsFromPEM(pem) {
			err = errors.New(path + " holds no PEM certificate")
		}
		if err != nil {
			return nil, fmt.Errorf("--oidc-ca: %w", err)
		}
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
		issuer.Client = &http.Client{Transport: transport}
	}
	_, err := a.try(ctx, factIssuer, issuer.URL, func(ctx context.Context) error {
		if _, err := issuer.Discover(ctx); err != nil {
			return fmt.Errorf("--oidc-issuer: %w", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return issuer, a.store.SetFact(ctx, factIssuer, issuer.URL)
}

// secure has the broker port speak TLS, if it has a certificate.
func (a *App) secure(p *port) error {
	if a.config.TLSCert == "" {
		return nil
	}
	files := &auth.TLS{CertFile: a.config.TLSCert, KeyFile: a.config.TLSKey, ClientCAFile: a.config.TLSClientCA, Logger: a.logger}
	config, err := files.Config()
	if err != nil {
		return fmt.Errorf("--tls-cert, --tls-key or --tls-client-ca: %w", err)
	}
	p.listener, p.url = tls.NewListener(p.listener, config), "https://"+p.listener.Addr().String()
	return nil
}

// checkKeys refuses a keyring that cannot open what the database holds.
func (a *App) checkKeys(ctx context.Context) error {
	names, err := a.store.KeysInUse(ctx)
	if err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	for _, name := range names {
		if !a.keys.Has(name) {
			return fmt.Errorf("%s lacks the key %q, under which bindings are stored; add it after the first key", envEncryptionKeys, name)
		}
	}
	return nil
}
