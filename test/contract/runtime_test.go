package contract

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
)

func adminKubeconfig(t *testing.T, g garden) {
	_, err := g.AdminKubeconfig("absent", time.Hour)
	refused(t, err, http.StatusNotFound, "absent")
	_, err = g.AdminKubeconfig(g.heldShoot().Name, time.Hour)
	refused(t, err, invalid, "advertised address")

	shoot := g.readyShoot()
	_, err = g.AdminKubeconfig(shoot.Name, time.Minute)
	refused(t, err, invalid, "spec.expirationSeconds")

	first, err := g.AdminKubeconfig(shoot.Name, time.Hour)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(time.Hour), first.ExpirationTimestamp.Time, time.Minute)
	config, err := clientcmd.RESTConfigFromKubeConfig(first.Kubeconfig)
	require.NoError(t, err)
	assert.Equal(t, shoot.Status.AdvertisedAddresses[0].URL, config.Host)

	second, err := g.AdminKubeconfig(shoot.Name, 30*24*time.Hour)
	require.NoError(t, err)
	assert.NotEqual(t, first.Kubeconfig, second.Kubeconfig)
	assert.WithinDuration(t, time.Now().Add(24*time.Hour), second.ExpirationTimestamp.Time, time.Minute, "the server shortens the lifetime")
}

func insideARuntime(t *testing.T, g garden) {
	config := g.RuntimeConfig(g.readyShoot().Name)
	ctx, core, rbac := t.Context(), coreclient.NewForConfigOrDie(config), rbacclient.NewForConfigOrDie(config)
	name := randomName()
	meta := metav1.ObjectMeta{Name: name}

	_, err := core.ConfigMaps(metav1.NamespaceDefault).Create(ctx, &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = g.Core.ConfigMaps(metav1.NamespaceDefault).Get(ctx, name, metav1.GetOptions{})
	refused(t, err, http.StatusNotFound, name)

	_, err = core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
	require.NoError(t, err)
	accounts := core.ServiceAccounts(name)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(600))}}
	_, err = accounts.CreateToken(ctx, name, request, metav1.CreateOptions{})
	refused(t, err, http.StatusNotFound, name)
	_, err = accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, metav1.CreateOptions{})
	require.NoError(t, err)
	token, err := accounts.CreateToken(ctx, name, request, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.NotEmpty(t, token.Status.Token)
	assert.WithinDuration(t, time.Now().Add(10*time.Minute), token.Status.ExpirationTimestamp.Time, time.Minute)
	request.Spec.ExpirationSeconds = new(int64(599))
	_, err = accounts.CreateToken(ctx, name, request, metav1.CreateOptions{})
	refused(t, err, invalid, "spec.expirationSeconds")

	meta.Name = "trellis:" + name
	role := rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "ann@example.com"}}
	_, err = rbac.RoleBindings(name).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}, metav1.CreateOptions{})
	require.NoError(t, err)
	bound, err := rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.Equal(t, rbacv1.GroupName, bound.Subjects[0].APIGroup)
	bound.RoleRef.Name = "edit"
	_, err = rbac.ClusterRoleBindings().Update(ctx, bound, metav1.UpdateOptions{})
	refused(t, err, invalid, "roleRef")
	assert.NoError(t, rbac.ClusterRoleBindings().Delete(ctx, bound.Name, metav1.DeleteOptions{}))
}
