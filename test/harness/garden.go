package harness

import (
	"context"
	"slices"
	"sync"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/simulator"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

// Access is two ways into one garden: with every right, and with the broker's.
type Access struct{ Admin, Broker *rest.Config }

// Simulated starts an in-memory garden that lasts as long as the test.
func Simulated(t testing.TB) Access { return SimulatedWith(t, simulator.Options{}) }

// SimulatedWith is Simulated with options.
func SimulatedWith(t testing.TB, options simulator.Options) Access {
	t.Helper()
	garden, err := simulator.Start(options)
	require.NoError(t, err)
	t.Cleanup(garden.Close)
	return Access{garden.Config(), garden.Config()}
}

// Garden looks at what a broker has made in a garden, which is also its management cluster.
type Garden struct {
	*gardentest.Garden
	Secrets coreclient.SecretInterface
	t       testing.TB
}

// Inspect returns a Garden for one test.
func Inspect(t testing.TB, admin *rest.Config) Garden {
	garden := gardentest.New(t, admin)
	return Garden{Garden: garden, Secrets: garden.Core.Secrets(landscape.SecretNamespace), t: t}
}

// ShootsOf returns every Shoot that was made for an instance id.
func (g Garden) ShootsOf(instanceID string) []gardener.Shoot {
	g.t.Helper()
	list, err := g.Shoots.List(g.t.Context(), metav1.ListOptions{LabelSelector: label.InstanceID + "=" + label.Value(instanceID)})
	require.NoError(g.t, err)
	return list.Items
}

// ShootOf waits until an instance has a Shoot, and requires that it is the only one.
func (g Garden) ShootOf(instanceID string) *gardener.Shoot {
	g.t.Helper()
	var shoots []gardener.Shoot
	Until(g.t, instanceID+" has a Shoot", func() bool { shoots = g.ShootsOf(instanceID); return len(shoots) > 0 })
	require.Len(g.t, shoots, 1)
	return &shoots[0]
}

// SecretOf returns a runtime's kubeconfig Secret, or nil.
func (g Garden) SecretOf(runtimeID string) *corev1.Secret {
	g.t.Helper()
	secret, err := g.Secrets.Get(g.t.Context(), "kubeconfig-"+runtimeID, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(g.t, err)
	return secret
}

// Open returns the client configuration in a kubeconfig.
func Open(t testing.TB, kubeconfig []byte) *rest.Config {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(t, err)
	return kube.Tuned(config, -1)
}

// Rename gives the garden another identity, until restore or the end of the test.
func (g Garden) Rename(identity string) (restore func()) {
	g.t.Helper()
	set := func(identity string) (previous string) {
		ctx, configMaps := context.Background(), g.Core.ConfigMaps(metav1.NamespaceSystem)
		configMap, err := configMaps.Get(ctx, "cluster-identity", metav1.GetOptions{})
		require.NoError(g.t, err)
		previous, configMap.Data["cluster-identity"] = configMap.Data["cluster-identity"], identity
		require.NoError(g.t, configMaps.Delete(ctx, configMap.Name, metav1.DeleteOptions{})) // it is immutable
		configMap.ResourceVersion, configMap.UID = "", ""
		_, err = configMaps.Create(ctx, configMap, metav1.CreateOptions{})
		require.NoError(g.t, err)
		return previous
	}
	previous := set(identity)
	restore = sync.OnceFunc(func() { set(previous) })
	g.t.Cleanup(restore)
	return restore
}

// OtherSeed returns the seed that a Shoot is not on.
func (g Garden) OtherSeed(shoot string) string {
	seeds := landscape.Seeds()
	return seeds[1-slices.Index(seeds, *g.Get(shoot).Spec.SeedName)]
}
