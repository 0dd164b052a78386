package pki

import (
	"crypto/x509"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

func TestCertificatesOutliveAReload(t *testing.T) {
	dir := t.TempDir()
	ca, err := LoadAuthority(dir, "ca", ECDSA)
	require.NoError(t, err)
	pair, err := ca.Client("ada", "admins")
	require.NoError(t, err)

	reloaded, err := LoadAuthority(dir, "ca", ECDSA)
	require.NoError(t, err)
	roots, err := cert.NewPool(reloaded.CertFile)
	require.NoError(t, err)
	issued, err := cert.ParseCertsPEM(pair.Cert)
	require.NoError(t, err)
	_, err = issued[0].Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	require.NoError(t, err)
	assert.Equal(t, "CN=ada,O=admins", issued[0].Subject.String())
}

func TestADamagedAuthorityIsNamedAndNotReplaced(t *testing.T) {
	dir := t.TempDir()
	ca, err := LoadAuthority(dir, "ca", ECDSA)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(ca.CertFile, []byte("rubbish"), 0o600))
	_, err = LoadAuthority(dir, "ca", ECDSA)
	assert.ErrorContains(t, err, ca.CertFile)
}
