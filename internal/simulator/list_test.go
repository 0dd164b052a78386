package simulator_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/simulator/kubeapi"
)

func TestEveryPageOfAListShowsTheSameMoment(t *testing.T) {
	_, g := start(t, 0)
	configMaps := g.Core.ConfigMaps(metav1.NamespaceDefault)
	create := func(name, listed string) {
		meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"listed": listed}}
		_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	list := func(token string) (*corev1.ConfigMapList, error) {
		return configMaps.List(t.Context(), metav1.ListOptions{LabelSelector: "listed=yes", Limit: 2, Continue: token})
	}
	names := func(page *corev1.ConfigMapList) (names []string) {
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		return names
	}
	for _, name := range []string{"e", "d", "b", "a"} {
		create(name, "yes")
	}
	create("c", "no")

	first, err := list("")
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, names(first))

	create("bb", "yes")
	require.NoError(t, configMaps.Delete(t.Context(), "d", metav1.DeleteOptions{}))
	create("d", "no")
	second, err := list(first.Continue)
	require.NoError(t, err)
	assert.Equal(t, []string{"d", "e"}, names(second))
	assert.Equal(t, first.ResourceVersion, second.ResourceVersion)
	assert.Empty(t, second.Continue)

	_, err = list("not a token")
	assert.True(t, apierrors.IsBadRequest(err), err)
	for i := range kubeapi.HistoryLength {
		create(fmt.Sprint("later-", i), "no")
	}
	_, err = list(first.Continue)
	assert.True(t, apierrors.IsResourceExpired(err), err)
}
