package kube

import (
	"errors"
	"path/filepath"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
	"github.com/trellis-broker/trellis/localgarden/internal/pki"
)

const frontProxyUser = "front-proxy"

// Keys are the persistent secrets of one control plane. Certificates and tokens stay valid across a restart.
type Keys struct {
	// ServerCA signs the API server's certificate, and ClientCA those of its users.
	ServerCA, ClientCA *pki.Authority

	frontProxyCA       *pki.Authority
	serviceAccountFile string
	dir                string
}

// LoadKeys reads a control plane's keys from dir, making those that are not there.
func LoadKeys(dir string, clientCA pki.KeyKind) (*Keys, error) {
	k := &Keys{dir: dir, serviceAccountFile: filepath.Join(dir, "service-account.key")}
	var err error
	if k.ServerCA, err = pki.LoadAuthority(dir, "ca-cluster", pki.ECDSA); err != nil {
		return nil, err
	}
	if k.ClientCA, err = pki.LoadAuthority(dir, "ca-client", clientCA); err != nil {
		return nil, err
	}
	if k.frontProxyCA, err = pki.LoadAuthority(dir, "ca-front-proxy", pki.ECDSA); err != nil {
		return nil, err
	}
	if _, err = atomicfile.ReadOrCreate(k.serviceAccountFile, pki.ECDSA); err != nil {
		return nil, err
	}
	return k, nil
}

// flags issues the server's certificates and returns the arguments that name all the files.
func (k *Keys) flags() ([]string, error) {
	serving, servingErr := k.ServerCA.Server("kube-apiserver")
	proxy, proxyErr := k.frontProxyCA.Client(frontProxyUser)
	if err := errors.Join(servingErr, proxyErr); err != nil {
		return nil, err
	}
	servingFiles, servingErr := serving.Save(k.dir, "kube-apiserver")
	proxyFiles, proxyErr := proxy.Save(k.dir, frontProxyUser)
	return []string{
		"--tls-cert-file=" + servingFiles.Cert,
		"--tls-private-key-file=" + servingFiles.Key,
		"--client-ca-file=" + k.ClientCA.CertFile,
		"--service-account-key-file=" + k.serviceAccountFile,
		"--service-account-signing-key-file=" + k.serviceAccountFile,
		"--proxy-client-cert-file=" + proxyFiles.Cert,
		"--proxy-client-key-file=" + proxyFiles.Key,
		"--requestheader-client-ca-file=" + k.frontProxyCA.CertFile,
		"--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}, errors.Join(servingErr, proxyErr)
}
