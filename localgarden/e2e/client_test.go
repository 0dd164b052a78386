//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	authentication "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenclient "github.com/gardener/gardener/pkg/client/core/clientset/versioned/typed/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

var (
	get          metav1.GetOptions
	create       metav1.CreateOptions
	patchOptions metav1.PatchOptions
)

// user is someone with a kubeconfig, for the garden or for a cluster.
type user struct {
	kubernetes.Interface
	kubeconfig string
	config     *rest.Config
	garden     gardenclient.CoreV1beta1Interface
	shoots     gardenclient.ShootInterface
}

func connect(t *testing.T, kubeconfig string) user {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	garden := gardenclient.NewForConfigOrDie(config)
	return user{kubernetes.NewForConfigOrDie(config), kubeconfig, config, garden, garden.Shoots(landscape.Namespace)}
}

func (u user) createShoot(t *testing.T, name string, edits ...func(*gardener.Shoot)) *gardener.Shoot {
	t.Helper()
	data, err := os.ReadFile("../examples/shoot.yaml")
	require.NoError(t, err)
	shoot := &gardener.Shoot{}
	require.NoError(t, yaml.UnmarshalStrict(data, shoot))
	shoot.Name = name
	for _, edit := range edits {
		edit(shoot)
	}
	shoot, err = u.shoots.Create(t.Context(), shoot, create)
	require.NoError(t, err)
	return shoot
}

func (u user) patchShoot(t *testing.T, name, patch string) {
	t.Helper()
	_, err := u.shoots.Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, err)
}

// await returns the Shoot once its current generation is in the given state.
func (u user) await(t *testing.T, name string, state gardener.LastOperationState) (shoot *gardener.Shoot) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		var err error
		shoot, err = u.shoots.Get(t.Context(), name, get)
		require.NoError(c, err)
		require.NotNil(c, shoot.Status.LastOperation)
		require.Equal(c, state, shoot.Status.LastOperation.State, shoot.Status.LastOperation.Description)
		if state != gardener.LastOperationStatePending {
			require.Equal(c, shoot.Generation, shoot.Status.ObservedGeneration)
		}
	})
	return shoot
}

func (u user) deleteShoot(t *testing.T, name string) {
	t.Helper()
	require.NoError(t, u.shoots.Delete(t.Context(), name, metav1.DeleteOptions{}))
	eventually(t, func(c *assert.CollectT) {
		shoot, err := u.shoots.Get(t.Context(), name, get)
		require.True(c, apierrors.IsNotFound(err), "error %v, last operation %v", err, shoot.Status.LastOperation)
	})
}

// enter returns an administrator of the Shoot's cluster.
func (u user) enter(t *testing.T, name string) user {
	t.Helper()
	answer, err := u.garden.RESTClient().Post().Namespace(landscape.Namespace).Resource("shoots").Name(name).SubResource("adminkubeconfig").
		Body([]byte(`{"apiVersion":"authentication.gardener.cloud/v1alpha1","kind":"AdminKubeconfigRequest"}`)).DoRaw(t.Context())
	require.NoError(t, err, string(answer))
	var request authentication.AdminKubeconfigRequest
	require.NoError(t, yaml.Unmarshal(answer, &request))
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, request.Status.Kubeconfig, 0o600))
	return connect(t, path)
}

func (u user) holdProject(t *testing.T, value string) {
	t.Helper()
	patch := `{"metadata":{"annotations":{"shoot.gardener.cloud/ignore":"` + value + `"}}}`
	_, err := u.CoreV1().Namespaces().Patch(t.Context(), landscape.Namespace, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, err)
}

func (u user) identity(t *testing.T) string {
	t.Helper()
	identity, err := u.CoreV1().ConfigMaps("kube-system").Get(t.Context(), "cluster-identity", get)
	require.NoError(t, err)
	require.NotEmpty(t, identity.Data["cluster-identity"])
	return identity.Data["cluster-identity"]
}
