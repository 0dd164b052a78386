package auth_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/auth"
)

// newCertificate returns a certificate that ca has signed or, if ca is nil, a self-signed CA.
func newCertificate(t *testing.T, subject pkix.Name, ca *tls.Certificate) *tls.Certificate {
	key := newKey(t)
	template := &x509.Certificate{
		Subject:               subject,
		DNSNames:              []string{"broker.example"},
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  ca == nil,
		BasicConstraintsValid: true,
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, Leaf: leaf, PrivateKey: key}
}

func newCA(t *testing.T, name string) *tls.Certificate {
	return newCertificate(t, pkix.Name{CommonName: name}, nil)
}

func writeCertificate(t *testing.T, path string, certificate *tls.Certificate) {
	block := &pem.Block{Type: "CERTIFICATE", Bytes: certificate.Leaf.Raw}
	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
}

func writeKey(t *testing.T, path string, certificate *tls.Certificate) {
	der, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
}

// tlsFiles writes a server's certificate, its key and the clients' CA.
func tlsFiles(t *testing.T, server, clientCA *tls.Certificate) *auth.TLS {
	dir := t.TempDir()
	files := &auth.TLS{
		CertFile:     filepath.Join(dir, "tls.crt"),
		KeyFile:      filepath.Join(dir, "tls.key"),
		ClientCAFile: filepath.Join(dir, "ca.crt"),
		Logger:       slog.New(slog.DiscardHandler),
	}
	writeCertificate(t, files.CertFile, server)
	writeKey(t, files.KeyFile, server)
	writeCertificate(t, files.ClientCAFile, clientCA)
	return files
}

func TestOnlyAVerifiedClientCertificateHasNames(t *testing.T) {
	t.Parallel()
	ca := newCA(t, "ca")
	config, err := tlsFiles(t, newCertificate(t, pkix.Name{CommonName: "broker"}, ca), ca).Config()
	require.NoError(t, err)
	requests := make(chan *http.Request, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { requests <- r }))
	server.TLS = config
	server.StartTLS()
	defer server.Close()

	// connect returns the request that the server sees from a client with these certificates.
	connect := func(certificates ...tls.Certificate) *http.Request {
		client := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "broker.example", Certificates: certificates}
		client.RootCAs.AddCert(ca.Leaf)
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: client}}).Get(server.URL)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return <-requests
	}
	subject := pkix.Name{CommonName: "platform", Organization: []string{"Example"}}
	trusted := connect(*newCertificate(t, subject, ca))
	unverified := &http.Request{TLS: &tls.ConnectionState{PeerCertificates: trusted.TLS.PeerCertificates}}

	assert.Equal(t, []string{"CN=platform,O=Example", "platform"}, auth.CertificateNames(trusted))
	for name, request := range map[string]*http.Request{
		"another CA":     connect(*newCertificate(t, subject, newCA(t, "other"))),
		"not verified":   unverified,
		"no certificate": connect(),
		"plain HTTP":     requestWith(""),
	} {
		assert.Empty(t, auth.CertificateNames(request), name)
	}
}

func TestARenewedCertificateIsServedOnceItsKeyHasArrivedToo(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		old, renewed := newCA(t, "old"), newCA(t, "renewed")
		files := tlsFiles(t, old, old)
		config, err := files.Config()
		require.NoError(t, err)
		servedAfterASecond := func() string {
			time.Sleep(time.Second)
			current, err := config.GetConfigForClient(&tls.ClientHelloInfo{})
			require.NoError(t, err)
			return current.Certificates[0].Leaf.Subject.CommonName
		}

		writeCertificate(t, files.CertFile, renewed)
		assert.Equal(t, "old", servedAfterASecond())
		writeKey(t, files.KeyFile, renewed)
		assert.Equal(t, "renewed", servedAfterASecond())
		require.NoError(t, os.Remove(files.KeyFile))
		assert.Equal(t, "renewed", servedAfterASecond())
	})
}

func TestUnusableTLSFilesAreAnErrorAtTheStart(t *testing.T) {
	t.Parallel()
	ca := newCA(t, "ca")

	files := tlsFiles(t, ca, ca)
	require.NoError(t, os.Remove(files.ClientCAFile))
	_, err := files.Config()
	assert.ErrorIs(t, err, os.ErrNotExist)

	files = tlsFiles(t, ca, ca)
	writeKey(t, files.KeyFile, newCA(t, "other"))
	_, err = files.Config()
	assert.ErrorContains(t, err, files.KeyFile)

	files = tlsFiles(t, ca, ca)
	require.NoError(t, os.WriteFile(files.ClientCAFile, []byte("not PEM"), 0o600))
	_, err = files.Config()
	assert.ErrorContains(t, err, files.ClientCAFile)
}
