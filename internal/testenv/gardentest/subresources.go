package gardentest

import (
	"time"

	authentication "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// Gardener's clientset has no methods for these subresources.

// Bind writes a Shoot's spec.seedName through the binding subresource.
func (g *Garden) Bind(shoot *gardener.Shoot) (*gardener.Shoot, error) {
	bound := &gardener.Shoot{}
	return bound, subresource(g.Gardener.RESTClient().Put(), shoot.Name, "binding").Body(shoot).Do(g.ctx).Into(bound)
}

// AdminKubeconfig asks for a kubeconfig of a Shoot's cluster.
func (g *Garden) AdminKubeconfig(name string, lifetime time.Duration) (authentication.AdminKubeconfigRequestStatus, error) {
	request := &authentication.AdminKubeconfigRequest{}
	request.SetGroupVersionKind(authentication.SchemeGroupVersion.WithKind("AdminKubeconfigRequest"))
	request.Spec.ExpirationSeconds = new(int64(lifetime.Seconds()))
	body, err := json.Marshal(request)
	if err != nil {
		return request.Status, err
	}
	result := subresource(g.Gardener.RESTClient().Post(), name, "adminkubeconfig").
		SetHeader("Content-Type", "application/json").Body(body).Do(g.ctx)
	if err := result.Error(); err != nil { // unlike Raw, Error returns the server's Status
		return request.Status, err
	}
	answer, _ := result.Raw()
	err = json.Unmarshal(answer, request)
	return request.Status, err
}

// RuntimeConfig returns an administrator's access to a Shoot's cluster.
func (g *Garden) RuntimeConfig(name string) *rest.Config {
	g.t.Helper()
	issued, err := g.AdminKubeconfig(name, time.Hour)
	require.NoError(g.t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(issued.Kubeconfig)
	require.NoError(g.t, err)
	config.ContentType, config.QPS = "application/json", -1
	return config
}

func subresource(request *rest.Request, shoot, name string) *rest.Request {
	return request.Namespace(landscape.Namespace).Resource("shoots").Name(shoot).SubResource(name)
}
