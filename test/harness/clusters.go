package harness

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"path"
	"strings"
	"sync"
	"testing"

	authentication "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/testenv"
)

// AllClusters stands for every Shoot, including those that do not exist yet.
const AllClusters = ""

// Clusters is a proxy before the customers' clusters, on the simulated or the local garden. It lets a test make a
// cluster hang or refuse requests:
//
//	clusters := harness.ProxyClusters(t, w.GardenProxy) // before the first provision
//	shoot := w.Start().Provision(w.ID, "aws", "").Shoot.Name
//	lift := clusters.Hang(shoot)
//	clusters.Inject(shoot, testenv.Fault{Method: "DELETE", Path: "/serviceaccounts/", Status: 403})
//
// Every admin kubeconfig that the garden issues through its proxy names this proxy as the server, so a fault also
// hits a kubeconfig that the broker has cached. The Secret and the bindings name that server too. They work, and
// the cluster itself still checks their credentials, but they meet the same faults. To look into a cluster past
// the faults, use Garden.RuntimeConfig.
type Clusters struct {
	proxy *testenv.Proxy

	mu sync.Mutex
	// servers has the real address of each Shoot's cluster, without credentials.
	servers map[string]*rest.Config
	// keys has each issued client certificate with its key. A proxy cannot pass on a certificate without the key.
	keys map[string]rest.TLSClientConfig
}

// ProxyClusters starts the proxy. Kubeconfigs that were issued earlier bypass it.
func ProxyClusters(t testing.TB, garden *testenv.Proxy) *Clusters {
	t.Helper()
	c := &Clusters{servers: map[string]*rest.Config{}, keys: map[string]rest.TLSClientConfig{}}
	c.proxy = testenv.NewTLSProxy(t, http.HandlerFunc(c.forward))
	garden.RewriteReplies(c.rewriteReply)
	return c
}

// Hang makes a Shoot's cluster accept requests and not answer them, until lift.
func (c *Clusters) Hang(shoot string) (lift func()) {
	return c.Inject(shoot, testenv.Fault{Hang: true})
}

// Inject disturbs the requests to a Shoot's cluster that match the fault, until lift.
func (c *Clusters) Inject(shoot string, fault testenv.Fault) (lift func()) {
	fault.Prefix = clusterPrefix(shoot)
	return c.proxy.Inject(fault)
}

// Requests returns the requests to a Shoot's cluster so far, including those that hang. Each path begins with the
// Shoot's name.
func (c *Clusters) Requests(shoot string) (requests []testenv.Request) {
	for _, request := range c.proxy.Requests() {
		if strings.HasPrefix(request.Path, clusterPrefix(shoot)) {
			requests = append(requests, request)
		}
	}
	return requests
}

func clusterPrefix(shoot string) string {
	if shoot == AllClusters {
		return "/"
	}
	return "/" + shoot + "/"
}

func (c *Clusters) rewriteReply(reply *http.Response) error {
	shootPath, issued := strings.CutSuffix(reply.Request.URL.Path, "/adminkubeconfig")
	if !issued || reply.StatusCode >= http.StatusMultipleChoices {
		return nil
	}
	var request authentication.AdminKubeconfigRequest
	err := json.NewDecoder(reply.Body).Decode(&request)
	if err != nil {
		return err
	}
	request.Status.Kubeconfig, err = c.redirect(path.Base(shootPath), request.Status.Kubeconfig)
	if err != nil {
		return err
	}
	body, err := json.Marshal(request)
	testenv.SetBody(reply, body)
	return err
}

// redirect notes where a kubeconfig leads, and returns one that leads to the proxy.
func (c *Clusters) redirect(shoot string, kubeconfig []byte) ([]byte, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, err
	}
	direct, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.servers[shoot] = rest.AnonymousClientConfig(direct)
	if certificate, _ := pem.Decode(direct.CertData); certificate != nil {
		c.keys[string(certificate.Bytes)] = direct.TLSClientConfig
	}
	c.mu.Unlock()

	proxy := c.proxy.Config()
	for _, cluster := range file.Clusters {
		cluster.Server = proxy.Host + "/" + shoot
		cluster.CertificateAuthorityData, cluster.TLSServerName = proxy.CAData, ""
	}
	return clientcmd.Write(*file)
}

// upstream returns the way to a Shoot's cluster with the request's own certificate, or nil for an unknown Shoot.
func (c *Clusters) upstream(shoot string, r *http.Request) *rest.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.servers[shoot] == nil {
		return nil
	}
	config := rest.CopyConfig(c.servers[shoot])
	if presented := r.TLS.PeerCertificates; len(presented) > 0 {
		pair := c.keys[string(presented[0].Raw)]
		config.CertData, config.KeyData = pair.CertData, pair.KeyData
	}
	return config
}

func (c *Clusters) forward(w http.ResponseWriter, r *http.Request) {
	shoot, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	config := c.upstream(shoot, r)
	if config == nil {
		http.Error(w, "no kubeconfig was issued for the Shoot "+shoot, http.StatusBadGateway)
		return
	}
	target, _, err := rest.DefaultServerUrlFor(config)
	transport := &http.Transport{DisableKeepAlives: true}
	if err == nil {
		transport.TLSClientConfig, err = rest.TLSConfigFor(config)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	http.StripPrefix("/"+shoot, &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}).ServeHTTP(w, r)
}
