package app

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/smallfile"
)

// platformAuth returns every way in which a platform may authenticate.
func (a *App) platformAuth(ctx context.Context) (auth.Check, error) {
	c, secrets := a.config, a.config.Secrets
	checks := []auth.Check{auth.Basic(secrets.Username, secrets.Password)}
	if secrets.SecondUsername != "" {
		checks = append(checks, auth.Basic(secrets.SecondUsername, secrets.SecondPassword))
	}
	if c.TLSClientCA != "" {
		checks = append(checks, auth.Certificate(c.TLSClientSubjects))
	}
	if c.OIDCIssuer != "" {
		issuer := &auth.Issuer{URL: c.OIDCIssuer, Audience: c.OIDCAudience, Scope: c.OIDCScope}
		if err := a.connectIssuer(ctx, "oidc", issuer, c.OIDCCA); err != nil {
			return nil, err
		}
		checks = append(checks, issuer.Check)
	}
	return auth.Any(checks...), nil
}

// operatorAuth returns every way in which an operator may authenticate.
func (a *App) operatorAuth(ctx context.Context) (*auth.Operators, error) {
	c := a.config
	operators := &auth.Operators{
		AdminToken:   c.Secrets.AdminToken,
		ViewerToken:  c.Secrets.ViewerToken,
		GroupsClaim:  c.AdminOIDC.GroupsClaim,
		AdminGroups:  c.AdminOIDC.AdminGroups,
		ViewerGroups: c.AdminOIDC.ViewerGroups,
	}
	if c.AdminOIDC.Issuer == "" {
		return operators, nil
	}
	operators.Issuer = &auth.Issuer{URL: c.AdminOIDC.Issuer, Audience: c.AdminOIDC.ClientID}
	return operators, a.connectIssuer(ctx, "admin-oidc", operators.Issuer, c.AdminOIDC.CA)
}

// connectIssuer checks that a token issuer answers. Prefix begins the names of its flags and of its fact.
func (a *App) connectIssuer(ctx context.Context, prefix string, issuer *auth.Issuer, caFile string) error {
	if caFile != "" {
		pem, err := smallfile.Read(caFile)
		roots := x509.NewCertPool()
		if err == nil && !roots.AppendCertsFromPEM(pem) {
			err = errors.New(caFile + " holds no PEM certificate")
		}
		if err != nil {
			return fmt.Errorf("--%s-ca: %w", prefix, err)
		}
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
		issuer.Client = &http.Client{Transport: transport}
	}
	_, err := a.probe(ctx, prefix+"-issuer", issuer.URL, func(ctx context.Context) error {
		if _, err := issuer.Discover(ctx); err != nil {
			return fmt.Errorf("--%s-issuer: %w", prefix, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.store.SetFact(ctx, prefix+"-issuer", issuer.URL)
}

// enableTLS wraps the broker port in TLS, if a certificate is configured.
func (a *App) enableTLS(p *port) error {
	if a.config.TLSCert == "" {
		return nil
	}
	files := &auth.TLS{
		CertFile:     a.config.TLSCert,
		KeyFile:      a.config.TLSKey,
		ClientCAFile: a.config.TLSClientCA,
		Logger:       a.logger,
	}
	config, err := files.Config()
	if err != nil {
		return fmt.Errorf("--tls-cert, --tls-key or --tls-client-ca: %w", err)
	}
	p.listener = tls.NewListener(p.listener, config)
	p.url = "https://" + p.listener.Addr().String()
	return nil
}

// checkKeys refuses a keyring that lacks a key under which the database holds credentials.
func (a *App) checkKeys(ctx context.Context) error {
	names, err := a.store.KeysInUse(ctx)
	if err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	for _, name := range names {
		if !a.keys.Has(name) {
			return fmt.Errorf("%s lacks the key %q, under which bindings are stored; add it after the first key",
				envEncryptionKeys, name)
		}
	}
	return nil
}
