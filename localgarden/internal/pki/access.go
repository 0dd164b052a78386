package pki

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
)

// Access is what one user needs to reach one API server.
type Access struct {
	URL      string
	ServerCA []byte
	User     Pair
}

// Config returns a client configuration without a rate limit, since nobody else uses the server.
func (a Access) Config() *rest.Config {
	return &rest.Config{
		Host:            a.URL,
		TLSClientConfig: rest.TLSClientConfig{CAData: a.ServerCA, CertData: a.User.Cert, KeyData: a.User.Key},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}

// WriteKubeconfig writes a self-contained kubeconfig whose default namespace is the one given.
func (a Access) WriteKubeconfig(path, namespace string) error {
	const name = "localgarden"
	data, err := clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: a.URL, CertificateAuthorityData: a.ServerCA}},
		AuthInfos:      map[string]*api.AuthInfo{name: {ClientCertificateData: a.User.Cert, ClientKeyData: a.User.Key}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}
