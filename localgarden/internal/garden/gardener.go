package garden

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	apiregistration "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/localgarden/internal/bootstrap"
	"github.com/trellis-broker/trellis/localgarden/internal/child"
	"github.com/trellis-broker/trellis/localgarden/internal/kube"
	"github.com/trellis-broker/trellis/localgarden/internal/ports"
)

const gardenerName = string(child.GardenerAPIServer)

// gardenerAPIs lists each group's versions with the preferred one first.
var gardenerAPIs = []schema.GroupVersion{
	{Group: "core.gardener.cloud", Version: "v1beta1"},
	{Group: "core.gardener.cloud", Version: "v1"},
	{Group: "security.gardener.cloud", Version: "v1alpha1"},
	{Group: "seedmanagement.gardener.cloud", Version: "v1alpha1"},
	{Group: "operations.gardener.cloud", Version: "v1alpha1"},
}

// startGardener runs gardener-apiserver, and waits until kube-apiserver passes requests on to it.
func (g *garden) startGardener(ctx context.Context) error {
	port, err := g.ports.Claim(gardenerName)
	if err != nil {
		return err
	}
	args, err := g.gardenerArgs(port)
	if err != nil {
		return err
	}
	process, err := child.Start(child.GardenerAPIServer, args, g.dir.log(gardenerName))
	if err != nil {
		return err
	}
	g.supervise(process)

	direct := g.kube.Admin
	direct.URL = ports.URL(port)
	directClient, err := kubernetes.NewForConfig(direct.Config())
	if err != nil {
		return err
	}
	if err := process.Await(ctx, kube.Probe(directClient)); err != nil {
		return err
	}
	if err := bootstrap.Enforce(ctx, g.client, apiServices(port, g.keys.ServerCA.Cert)...); err != nil {
		return err
	}
	return process.Await(ctx, g.gardenerReachable)
}

func (g *garden) gardenerArgs(port int) ([]string, error) {
	dir := g.dir.path("garden", "pki")
	// kube-apiserver checks the name of the Service, not the address that it dials.
	serving, err := g.keys.ServerCA.Server(gardenerName, gardenerName+"."+metav1.NamespaceSystem+".svc")
	if err != nil {
		return nil, err
	}
	files, err := serving.Save(dir, gardenerName)
	if err != nil {
		return nil, err
	}
	kubeconfig := g.dir.path("garden", "pki", gardenerName+".conf")
	return append(g.etcd.Flags("/gardener"),
		"--bind-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(port),
		"--tls-cert-file="+files.Cert,
		"--tls-private-key-file="+files.Key,
		"--kubeconfig="+kubeconfig,
		"--authentication-kubeconfig="+kubeconfig,
		"--authorization-kubeconfig="+kubeconfig,
		"--cluster-identity="+g.dir.Identity,
		"--profiling=false",
	), g.kube.Admin.WriteKubeconfig(kubeconfig, "")
}

func apiServices(port int, ca []byte) []client.Object {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: gardenerName},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}
	objects := []client.Object{service}
	for i, api := range gardenerAPIs {
		objects = append(objects, &apiregistration.APIService{
			ObjectMeta: metav1.ObjectMeta{
				Name: api.Version + "." + api.Group,
				// After a restart, kube-apiserver has already failed to reach the server and is backing off.
				// Changing the APIService makes it retry at once.
				Annotations: map[string]string{"localgarden/started": time.Now().Format(time.RFC3339Nano)},
			},
			Spec: apiregistration.APIServiceSpec{
				Group:                api.Group,
				Version:              api.Version,
				Service:              &apiregistration.ServiceReference{Namespace: service.Namespace, Name: service.Name, Port: new(int32(port))}, //nolint:gosec // a port
				CABundle:             ca,
				GroupPriorityMinimum: 10000,
				VersionPriority:      int32(100 - i),
			},
		})
	}
	return objects
}

// gardenerReachable passes once discovery, on which every client relies, shows Gardener's APIs.
func (g *garden) gardenerReachable(ctx context.Context) error {
	discovery := g.kube.Client.Discovery()
	_, served, err := discovery.ServerGroupsAndResources()
	if err != nil {
		return err
	}
	for _, api := range gardenerAPIs {
		if !slices.ContainsFunc(served, func(list *metav1.APIResourceList) bool { return list.GroupVersion == api.String() }) {
			return fmt.Errorf("discovery lacks %s", api)
		}
		if err := discovery.RESTClient().Get().AbsPath("/apis", api.String()).MaxRetries(0).Do(ctx).Error(); err != nil {
			return err
		}
	}
	return nil
}
