package kube

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
	"github.com/trellis-broker/trellis/localgarden/internal/pki"
)

const frontProxyUser = "front-proxy"

// Keys are the persistent secrets of one control plane. Certificates and tokens stay valid across a restart.
type Keys struct {
	authorities
	frontProxyCA       *pki.Authority
	serviceAccountFile string

	// next and nextServiceAccountFile are set only during a rotation.
	next                   *authorities
	nextServiceAccountFile string

	dir        string
	clientKind pki.KeyKind
}

// authorities are the CAs that a rotation replaces.
type authorities struct {
	// ServerCA signs the API server's certificate, and ClientCA those of its users.
	ServerCA, ClientCA *pki.Authority
}

// LoadKeys reads a control plane's keys from dir, making those that are not there.
func LoadKeys(dir string, clientCA pki.KeyKind) (*Keys, error) {
	if err := finishPromotion(dir); err != nil {
		return nil, err
	}
	k := &Keys{dir: dir, clientKind: clientCA}
	var err error
	if k.authorities, err = loadAuthorities(dir, clientCA); err != nil {
		return nil, err
	}
	if k.frontProxyCA, err = pki.LoadAuthority(dir, "ca-front-proxy", pki.ECDSA); err != nil {
		return nil, err
	}
	if k.serviceAccountFile, err = ensureServiceAccountKey(dir); err != nil {
		return nil, err
	}
	if nextDir := filepath.Join(dir, nextAuthoritiesDir); exists(nextDir) {
		k.next = &authorities{}
		if *k.next, err = loadAuthorities(nextDir, clientCA); err != nil {
			return nil, err
		}
	}
	if nextDir := filepath.Join(dir, nextServiceAccountDir); exists(nextDir) {
		if k.nextServiceAccountFile, err = ensureServiceAccountKey(nextDir); err != nil {
			return nil, err
		}
	}
	return k, nil
}

func loadAuthorities(dir string, clientCA pki.KeyKind) (authorities, error) {
	server, serverErr := pki.LoadAuthority(dir, "ca-cluster", pki.ECDSA)
	client, clientErr := pki.LoadAuthority(dir, "ca-client", clientCA)
	return authorities{ServerCA: server, ClientCA: client}, errors.Join(serverErr, clientErr)
}

func ensureServiceAccountKey(dir string) (string, error) {
	file := filepath.Join(dir, "service-account.key")
	_, err := atomicfile.ReadOrCreate(file, pki.ECDSA)
	return file, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ForKubeconfigs returns the CAs that a new kubeconfig trusts, and the CA that signs its certificate. A
// kubeconfig that is made during a rotation therefore outlasts it.
func (k *Keys) ForKubeconfigs() (trusted []byte, signer *pki.Authority) {
	if k.next == nil {
		return k.ServerCA.Cert, k.ClientCA
	}
	return slices.Concat(k.next.ServerCA.Cert, k.ServerCA.Cert), k.next.ClientCA
}

// Identity returns a certificate that only this control plane has, and that no rotation replaces.
func (k *Keys) Identity() []byte { return k.frontProxyCA.Cert }

// flags issues the server's certificates and returns the arguments that name all the files.
func (k *Keys) flags() ([]string, error) {
	serving, servingErr := k.ServerCA.Server("kube-apiserver")
	proxy, proxyErr := k.frontProxyCA.Client(frontProxyUser)
	if err := errors.Join(servingErr, proxyErr); err != nil {
		return nil, err
	}
	servingFiles, servingErr := serving.Save(k.dir, "kube-apiserver")
	proxyFiles, proxyErr := proxy.Save(k.dir, frontProxyUser)
	clientCAFile, bundleErr := k.clientCAFile()
	flags := []string{
		"--tls-cert-file=" + servingFiles.Cert,
		"--tls-private-key-file=" + servingFiles.Key,
		"--client-ca-file=" + clientCAFile,
		"--service-account-key-file=" + k.serviceAccountFile,
		"--service-account-signing-key-file=" + cmp.Or(k.nextServiceAccountFile, k.serviceAccountFile),
		"--proxy-client-cert-file=" + proxyFiles.Cert,
		"--proxy-client-key-file=" + proxyFiles.Key,
		"--requestheader-client-ca-file=" + k.frontProxyCA.CertFile,
		"--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
	if k.nextServiceAccountFile != "" {
		flags = append(flags, "--service-account-key-file="+k.nextServiceAccountFile)
	}
	return flags, errors.Join(servingErr, proxyErr, bundleErr)
}

// clientCAFile names a file with every CA whose client certificates are valid.
func (k *Keys) clientCAFile() (string, error) {
	if k.next == nil {
		return k.ClientCA.CertFile, nil
	}
	file := filepath.Join(k.dir, "ca-client-bundle.crt")
	return file, atomicfile.Write(file, slices.Concat(k.next.ClientCA.Cert, k.ClientCA.Cert))
}
