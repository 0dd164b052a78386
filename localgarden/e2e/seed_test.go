//go:build e2e

package e2e

import (
	"errors"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/go-logr/logr/testr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

const (
	failed = gardener.LastOperationStateFailed
	sleep  = `{"spec":{"hibernation":{"enabled":true}}}`
	wake   = `{"spec":{"hibernation":{"enabled":false}}}`
)

func with(names ...string) func(*gardener.Shoot) {
	return func(shoot *gardener.Shoot) {
		for _, name := range names {
			shoot.Spec.Extensions = append(shoot.Spec.Extensions, gardener.Extension{Type: name})
		}
	}
}

func seedNamespace(shoot *gardener.Shoot) string {
	return shoot.Status.TechnicalID + "--" + *shoot.Status.SeedName
}

// objects returns a client for the kinds that the typed ones lack.
func (u user) objects(t *testing.T) client.Client {
	t.Helper()
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), gardener.AddToScheme(scheme), extensions.AddToScheme(scheme)))
	objects, err := client.New(u.config, client.Options{Scheme: scheme, Log: testr.New(t)})
	require.NoError(t, err)
	return objects
}

// footprint lists what a Shoot has on the seeds, as "Kind namespace/name".
func (u user) footprint(t *testing.T, shoot string) (found []string) {
	t.Helper()
	objects := u.objects(t)
	for version, kinds := range map[string][]string{
		"v1":                                   {"Namespace", "Secret", "ServiceAccount"},
		extensions.SchemeGroupVersion.String(): {"Cluster", "ControlPlane", "Extension"},
	} {
		for _, kind := range kinds {
			list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind + "List"}}
			require.NoError(t, objects.List(t.Context(), &list))
			for _, item := range list.Items {
				if entry := kind + " " + item.Namespace + "/" + item.Name; strings.Contains(entry, "shoot--dev--"+shoot+"--") {
					found = append(found, entry)
				}
			}
		}
	}
	return found
}

// published returns the configs that a Shoot's extensions have put in a cluster, by ConfigMap.
func (u user) published(t *testing.T, shoot string) map[string]string {
	t.Helper()
	list, err := u.CoreV1().ConfigMaps("kube-system").List(t.Context(), metav1.ListOptions{LabelSelector: "localgarden/shoot=" + shoot})
	require.NoError(t, err)
	configs := map[string]string{}
	for _, item := range list.Items {
		configs[item.Name] = item.Data["config.json"]
	}
	return configs
}

// rebind moves a Shoot to the seed that it is not on.
func (u user) rebind(t *testing.T, name string) {
	t.Helper()
	shoot, err := u.shoots.Get(t.Context(), name, get)
	require.NoError(t, err)
	seeds := landscape.Seeds()
	if *shoot.Spec.SeedName == seeds[0] {
		seeds = seeds[1:]
	}
	patch := []byte(`{"spec":{"seedName":"` + seeds[0] + `"}}`)
	_, err = u.shoots.Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}, "binding")
	require.NoError(t, err)
}

// addFault returns the fault's ID.
func addFault(t *testing.T, dir, flags string) string {
	t.Helper()
	return strings.TrimSpace(faultCommand(t, dir, "add "+flags))
}

func faultCommand(t *testing.T, dir, line string) string {
	t.Helper()
	output, err := run(t, append([]string{"fault", "--dir", dir}, strings.Fields(line)...)...)
	require.NoError(t, err, output)
	return output
}

// awaitStrikes waits until `fault list` shows a tally, such as "demo=1".
func awaitStrikes(t *testing.T, dir, tally string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		output, _ := run(t, "fault", "list", "--dir", dir)
		assert.Contains(c, output, tally)
	})
}
