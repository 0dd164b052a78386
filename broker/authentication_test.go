package broker_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// catalogWith fetches the catalog, and returns the status. It also checks the reason that goes with the status.
func catalogWith(w *harness.World, authorize func(*http.Request)) int {
	request := w.NewRequest(http.MethodGet, "/v2/catalog", "")
	authorize(request)
	reply := w.Send(request)
	reasons := map[int]model.Reason{401: model.RefusedUnauthenticated, 503: model.RefusedIssuerUnreachable}
	assert.Equal(w.T, reasons[reply.Status], reply.Reason())
	return reply.Status
}

func TestTwoBasicPairsWorkAtOnceAndDoNotMix(t *testing.T) {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
	w.Config.Secrets.SecondUsername, w.Config.Secrets.SecondPassword = "next", "next:password"
	w.Start()
	for pair, want := range map[[2]string]int{
		{harness.Secrets.Username, harness.Secrets.Password}: 200, {"next", "next:password"}: 200,
		{"next", harness.Secrets.Password}: 401, {"", ""}: 401, {"next", ""}: 401,
	} {
		assert.Equal(t, want, catalogWith(w, func(r *http.Request) { r.SetBasicAuth(pair[0], pair[1]) }), pair)
	}
}

func TestABearerTokenNeedsIssuerAudienceScopeAndTime(t *testing.T) {
	issuer, impostor := harness.NewIssuer(t), harness.NewIssuer(t)
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
	w.Config.OIDCIssuer, w.Config.OIDCAudience, w.Config.OIDCScope = issuer.URL, "trellis", "broker.use"
	assert.ErrorContains(t, w.TryStart(), "--oidc-issuer", "its certificate is not trusted yet")
	w.Config.OIDCCA = filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(w.Config.OIDCCA, []byte(issuer.CA), 0o600))
	w.Start()

	status := func(token string) int {
		return catalogWith(w, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) })
	}
	scope := json.RawMessage(`"openid broker.use"`)
	good := issuer.Token(harness.Claims{Audience: "trellis", Scope: scope})
	assert.Equal(t, 200, status(good))
	assert.Equal(t, 200, status(issuer.Token(harness.Claims{Audience: "trellis", Scope: json.RawMessage(`["broker.use"]`)})))
	for name, token := range map[string]string{
		"no scope":         issuer.Token(harness.Claims{Audience: "trellis"}),
		"a longer scope":   issuer.Token(harness.Claims{Audience: "trellis", Scope: json.RawMessage(`"broker.user"`)}),
		"another audience": issuer.Token(harness.Claims{Audience: "other", Scope: scope}),
		"expired": issuer.Token(harness.Claims{
			Audience: "trellis", Scope: scope, Expiry: time.Now().Add(-time.Hour).Unix(),
		}),
		"another issuer":  issuer.Token(harness.Claims{Audience: "trellis", Scope: scope, Issuer: impostor.URL}),
		"another key":     impostor.Token(harness.Claims{Audience: "trellis", Scope: scope, Issuer: issuer.URL}),
		"the admin token": harness.Secrets.AdminToken,
	} {
		assert.Equal(t, 401, status(token), name)
	}

	issuer.Close()
	assert.Equal(t, 200, status(good), "the keys are kept")
	w.Start()
	assert.Equal(t, 503, status(good), "a 401 would make a platform give up")
	assert.Equal(t, 200, catalogWith(w, func(*http.Request) {}))
}

// issue returns a certificate for loopback, which is an authority's own if parent is nil.
func issue(t *testing.T, name string, parent *tls.Certificate) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA:        parent == nil, BasicConstraintsValid: true,
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, Leaf: leaf, PrivateKey: key}
}

func save(t *testing.T, path string, certificate *tls.Certificate) {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	block := &pem.Block{Type: "CERTIFICATE", Bytes: certificate.Leaf.Raw}
	require.NoError(t, os.WriteFile(path+".crt", pem.EncodeToMemory(block), 0o600))
	require.NoError(t, os.WriteFile(path+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

func TestTLSTakesClientCertificatesAndReloadsItsFiles(t *testing.T) {
	dir, authority, successor := t.TempDir(), issue(t, "authority", nil), issue(t, "successor", nil)
	save(t, dir+"/server", issue(t, "first", authority))
	save(t, dir+"/clients", authority)
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
	w.Config.TLSCert, w.Config.TLSKey, w.Config.TLSClientCA = dir+"/server.crt", dir+"/clients.key", dir+"/clients.crt"
	assert.ErrorContains(t, w.TryStart(), "--tls-key")
	w.Config.TLSKey, w.Config.TLSClientSubjects = dir+"/server.key", []string{"platform"}
	w.Start()

	// try returns the status, or 0 if the handshake fails, and the name on the server's certificate.
	try := func(certificate *tls.Certificate, basic bool) (int, string) {
		config := &tls.Config{RootCAs: x509.NewCertPool()}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return certificate, nil
		}
		config.RootCAs.AddCert(authority.Leaf)
		request := w.NewRequest(http.MethodGet, "/v2/catalog", "")
		if !basic {
			request.Header.Del("Authorization")
		}
		response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return 0, ""
		}
		defer response.Body.Close()
		return response.StatusCode, response.TLS.PeerCertificates[0].Subject.CommonName
	}
	status := func(certificate *tls.Certificate, basic bool) int { code, _ := try(certificate, basic); return code }
	none, newcomer := &tls.Certificate{}, issue(t, "platform", successor)
	assert.Equal(t, 200, status(none, true))
	assert.Equal(t, 401, status(none, false))
	assert.Equal(t, 200, status(issue(t, "platform", authority), false))
	assert.Equal(t, 401, status(issue(t, "someone else", authority), false))
	assert.Equal(t, 0, status(newcomer, false))

	require.NoError(t, os.WriteFile(dir+"/server.crt", []byte("half written"), 0o600))
	harness.Until(t, "the broken file is noticed", func() bool {
		return assert.Equal(t, 200, status(none, true)) && strings.Contains(w.Log(), "keeping the TLS certificate")
	})
	save(t, dir+"/server", issue(t, "second", authority))
	save(t, dir+"/clients", successor)
	harness.Until(t, "both new files are in use", func() bool {
		code, name := try(newcomer, false)
		return code == 200 && name == "second"
	})
}
