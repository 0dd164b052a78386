package contract

import (
	"fmt"
	"net/http"
	"testing"

	security "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

func offersTheLandscape(t *testing.T, g garden) {
	identity, err := g.Core.ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), "cluster-identity", metav1.GetOptions{})
	require.NoError(t, err)
	assert.NotEmpty(t, identity.Data["cluster-identity"])

	bindings := dynamic.NewForConfigOrDie(g.config).Resource(security.SchemeGroupVersion.WithResource("credentialsbindings"))
	for _, want := range landscape.CloudProfiles() {
		profile, err := g.Gardener.CloudProfiles().Get(t.Context(), want.Name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, want.Spec.Regions, profile.Spec.Regions)
		assert.Equal(t, want.Spec.Kubernetes.Versions, profile.Spec.Kubernetes.Versions)
		assert.Len(t, profile.Spec.MachineTypes, len(want.Spec.MachineTypes))
		_, err = bindings.Namespace(landscape.Namespace).Get(t.Context(), want.Name, metav1.GetOptions{})
		assert.NoError(t, err)
	}
	for _, name := range landscape.Seeds() {
		_, err := g.Gardener.Seeds().Get(t.Context(), name, metav1.GetOptions{})
		assert.NoError(t, err)
	}
}

func newSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: randomName()}, StringData: map[string]string{"config": "one"}}
}

func creatingObjects(t *testing.T, g garden) {
	ctx, secrets, secret := t.Context(), g.Core.Secrets(landscape.SecretNamespace), newSecret()

	_, err := secrets.Create(ctx, secret, metav1.CreateOptions{DryRun: dryRun})
	require.NoError(t, err)
	_, err = secrets.Get(ctx, secret.Name, metav1.GetOptions{})
	refused(t, err, http.StatusNotFound, fmt.Sprintf("secrets %q not found", secret.Name))

	created, err := secrets.Create(ctx, secret, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.NotEmpty(t, created.UID)
	assert.NotEmpty(t, created.ResourceVersion)
	assert.NotZero(t, created.CreationTimestamp)
	assert.Equal(t, corev1.SecretTypeOpaque, created.Type)
	assert.Equal(t, map[string][]byte{"config": []byte("one")}, created.Data)

	for _, options := range []metav1.CreateOptions{{}, {DryRun: dryRun}} {
		_, err = secrets.Create(ctx, secret, options)
		assert.True(t, apierrors.IsAlreadyExists(err), "%v", err)
	}

	_, err = g.Core.Secrets("missing").Create(ctx, newSecret(), metav1.CreateOptions{})
	refused(t, err, http.StatusNotFound, `namespaces "missing" not found`)

	secret.Name = "Upper_Case"
	_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	refused(t, err, http.StatusUnprocessableEntity, "metadata.name")

	secret.Name, secret.Labels = randomName(), map[string]string{"owner": "ann@example.com"}
	_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	refused(t, err, http.StatusUnprocessableEntity, "metadata.labels")
}

func updatingObjects(t *testing.T, g garden) {
	ctx, secrets := t.Context(), g.Core.Secrets(landscape.SecretNamespace)
	first, err := secrets.Create(ctx, newSecret(), metav1.CreateOptions{})
	require.NoError(t, err)

	same, err := secrets.Update(ctx, first, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.Equal(t, first.ResourceVersion, same.ResourceVersion, "a write that changes nothing is none")

	first.Data["config"] = []byte("two")
	second, err := secrets.Update(ctx, first, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.NotEqual(t, first.ResourceVersion, second.ResourceVersion)
	_, err = secrets.Update(ctx, first, metav1.UpdateOptions{})
	refused(t, err, http.StatusConflict, "has been modified")

	third, err := secrets.Patch(ctx, first.Name, types.MergePatchType, []byte(`{"data":{"config":null,"other":"eA=="}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"other": []byte("x")}, third.Data)

	first.ResourceVersion, first.UID = "", ""
	unconditional, err := secrets.Update(ctx, first, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.Equal(t, third.UID, unconditional.UID)

	first.UID = "another"
	_, err = secrets.Update(ctx, first, metav1.UpdateOptions{})
	refused(t, err, http.StatusConflict, "UID")

	_, err = secrets.Update(ctx, newSecret(), metav1.UpdateOptions{})
	refused(t, err, http.StatusNotFound, "not found")
}

func deletingObjects(t *testing.T, g garden) {
	ctx, secrets, secret := t.Context(), g.Core.Secrets(landscape.SecretNamespace), newSecret()
	secret.Finalizers = []string{"example.com/keep"}
	secret, err := secrets.Create(ctx, secret, metav1.CreateOptions{})
	require.NoError(t, err)

	refused(t, secrets.Delete(ctx, secret.Name, *metav1.NewPreconditionDeleteOptions("another")), http.StatusConflict, "UID")
	refused(t, secrets.Delete(ctx, secret.Name, *metav1.NewRVDeletionPrecondition("1")), http.StatusConflict, "modified")
	require.NoError(t, secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{DryRun: dryRun}))
	secret, err = secrets.Get(ctx, secret.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.Nil(t, secret.DeletionTimestamp)

	require.NoError(t, secrets.Delete(ctx, secret.Name, *metav1.NewPreconditionDeleteOptions(string(secret.UID))))
	secret, err = secrets.Get(ctx, secret.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.NotNil(t, secret.DeletionTimestamp)

	secret.Finalizers = nil
	_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	require.NoError(t, err)
	refused(t, secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{}), http.StatusNotFound, "not found")
}

func kymaResources(t *testing.T, g garden) {
	ctx, name := t.Context(), randomName()
	kymas := dynamic.NewForConfigOrDie(g.config).
		Resource(schema.GroupVersionResource{Group: "operator.kyma-project.io", Version: "v1beta2", Resource: "kymas"}).
		Namespace(landscape.SecretNamespace)
	kyma := &unstructured.Unstructured{}
	require.NoError(t, kyma.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion":"operator.kyma-project.io/v1beta2","kind":"Kyma",
		"metadata":{"name":%q},"spec":{"channel":"regular","modules":[{"name":"istio"}]}}`, name)))

	created, err := kymas.Create(ctx, kyma, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 1, created.GetGeneration())

	patched, err := kymas.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"channel":"fast"}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 2, patched.GetGeneration())
	modules, _, err := unstructured.NestedSlice(patched.Object, "spec", "modules")
	require.NoError(t, err)
	assert.Len(t, modules, 1)

	_, err = kymas.Update(ctx, kyma, metav1.UpdateOptions{})
	refused(t, err, http.StatusUnprocessableEntity, "metadata.resourceVersion")

	require.NoError(t, kymas.Delete(ctx, name, metav1.DeleteOptions{}))
	_, err = kymas.Get(ctx, name, metav1.GetOptions{})
	refused(t, err, http.StatusNotFound, name)
}
