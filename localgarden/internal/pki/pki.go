// Package pki keeps certificate authorities on disk, and issues certificates and kubeconfigs.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
)

// clockSlack backdates certificates, so that they survive a clock that is set back a little.
const clockSlack = time.Hour

// Pair is a certificate and its private key, in PEM.
type Pair struct{ Cert, Key []byte }

// Files names where a Pair is stored.
type Files struct{ Cert, Key string }

func filesIn(dir, name string) Files {
	return Files{Cert: filepath.Join(dir, name+".crt"), Key: filepath.Join(dir, name+".key")}
}

// Save writes the pair to dir as name.crt and name.key.
func (p Pair) Save(dir, name string) (Files, error) {
	files := filesIn(dir, name)
	return files, errors.Join(atomicfile.Write(files.Key, p.Key), atomicfile.Write(files.Cert, p.Cert))
}

// KeyKind makes a private key, in PEM.
type KeyKind func() ([]byte, error)

// ECDSA makes a P-256 key, which takes microseconds.
func ECDSA() ([]byte, error) { return keyutil.MakeEllipticPrivateKeyPEM() }

// RSA makes a PKCS #1 key. It is slow, but the only kind that Gardener signs kubeconfigs with.
func RSA() ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	return keyutil.MarshalPrivateKeyToPEM(key)
}

// Authority is a self-signed certificate authority, valid for ten years.
type Authority struct {
	Pair
	// CertFile is where Cert is stored.
	CertFile string

	parsed tls.Certificate
}

// LoadAuthority reads the named authority from dir, making it if it is not there.
func LoadAuthority(dir, name string, kind KeyKind) (*Authority, error) {
	files := filesIn(dir, name)
	key, err := atomicfile.ReadOrCreate(files.Key, kind)
	if err != nil {
		return nil, err
	}
	certificate, err := atomicfile.ReadOrCreate(files.Cert, func() ([]byte, error) { return selfSign(name, key) })
	if err != nil {
		return nil, fmt.Errorf("certificate authority %s: %w", files.Cert, err)
	}
	parsed, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("certificate authority %s: %w", files.Cert, err)
	}
	return &Authority{Pair: Pair{Cert: certificate, Key: key}, CertFile: files.Cert, parsed: parsed}, nil
}

func selfSign(name string, keyPEM []byte) ([]byte, error) {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, fmt.Errorf("a %T cannot sign", key)
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name, NotBefore: time.Now().Add(-clockSlack)}, signer)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(certificate)
}

// Client issues a certificate that Kubernetes reads as the given user and groups.
func (a *Authority) Client(user string, groups ...string) (Pair, error) {
	return a.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// Server issues a certificate for loopback and for any further host names.
func (a *Authority) Server(name string, hosts ...string) (Pair, error) {
	return a.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    append([]string{"localhost"}, hosts...),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
}

func (a *Authority) issue(template *x509.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.NotBefore, template.NotAfter = a.parsed.Leaf.NotBefore, a.parsed.Leaf.NotAfter
	der, err := x509.CreateCertificate(rand.Reader, template, a.parsed.Leaf, key.Public(), a.parsed.PrivateKey)
	if err != nil {
		return Pair{}, fmt.Errorf("issue a certificate for %s: %w", template.Subject.CommonName, err)
	}
	certPEM, certErr := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return Pair{Cert: certPEM, Key: keyPEM}, errors.Join(certErr, keyErr)
}
