//go:build e2e

package e2e

import (
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

const (
	succeeded = gardener.LastOperationStateSucceeded
	retry     = `{"metadata":{"annotations":{"gardener.cloud/operation":"retry"}}}`
	reconcile = `{"metadata":{"annotations":{"gardener.cloud/operation":"reconcile"}}}`
)

var note = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "note"}}

// story holds one garden for a series of subtests, called chapters. They share it and run in order, because
// starting a garden is slow.
type story struct {
	dir           string
	admin, broker user
	// cluster is an administrator of the Shoot "one", which lasts throughout.
	cluster user
}

func (s *story) clusterDir(shoot string) string { return filepath.Join(s.dir, "clusters", shoot) }

func chapter(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	if !t.Run(name, test) {
		t.FailNow()
	}
}

func TestGarden(t *testing.T) {
	s := &story{dir: t.TempDir()}
	garden := up(t, s.dir, "--max-clusters=2")
	s.admin = connect(t, filepath.Join(s.dir, "admin.kubeconfig"))
	s.broker = connect(t, filepath.Join(s.dir, "broker.kubeconfig"))
	identity := s.broker.identity(t)
	s.broker.createShoot(t, "one")
	s.broker.await(t, "one", succeeded)
	s.cluster = s.broker.enter(t, "one")

	chapter(t, "a second garden in the directory is refused", s.secondGarden)
	chapter(t, "the broker cannot read the project's Secrets", s.rights)
	chapter(t, "the cluster is usable", s.usable)
	chapter(t, "a new generation is reconciled", s.newGeneration)
	chapter(t, "a held Shoot is left alone", s.hold)
	chapter(t, "a Shoot that no seed takes is pending", s.unschedulable)
	chapter(t, "a Shoot can be deleted while it is created", s.earlyDeletion)
	chapter(t, "a crashed API server comes back", s.crash)
	chapter(t, "a Shoot past the limit fails until there is room", s.quota)

	moved := s.broker.await(t, "three", succeeded).Status.AdvertisedAddresses[0].URL
	s.widenBrokerRights(t)
	began := time.Now()
	require.NoError(t, garden.end(syscall.SIGINT))
	assert.Less(t, time.Since(began), 15*time.Second)
	assert.Empty(t, garden.stderr.String())
	assert.Empty(t, processesUsing(t, s.dir))
	assert.NoFileExists(t, s.admin.kubeconfig)

	squatter, err := net.Listen("tcp", strings.TrimPrefix(moved, "https://"))
	require.NoError(t, err)
	defer squatter.Close()
	garden = up(t, s.dir)

	chapter(t, "a restart keeps data and kubeconfigs", func(t *testing.T) {
		assert.Equal(t, identity, s.broker.identity(t))
		_, err := s.cluster.CoreV1().ConfigMaps("default").Get(t.Context(), note.Name, get)
		assert.NoError(t, err)
	})
	chapter(t, "a restart restores the broker's rights", s.rights)
	chapter(t, "a cluster whose port was taken moves", func(t *testing.T) {
		eventually(t, func(c *assert.CollectT) {
			shoot, err := s.broker.shoots.Get(t.Context(), "three", get)
			require.NoError(c, err)
			require.NotEqual(c, moved, shoot.Status.AdvertisedAddresses[0].URL)
		})
		_, err := s.broker.enter(t, "three").CoreV1().Namespaces().Get(t.Context(), "default", get)
		assert.NoError(t, err)
	})
	chapter(t, "deletion leaves nothing", s.deletion)
	chapter(t, "kill -9 leaves no process", func(t *testing.T) {
		require.Len(t, processesUsing(t, s.dir), 5)
		require.Error(t, garden.end(syscall.SIGKILL))
		eventually(t, func(c *assert.CollectT) { assert.Empty(c, processesUsing(c, s.dir)) })
	})
}

func (s *story) secondGarden(t *testing.T) {
	output, err := run(t, "up", "--dir", s.dir)
	require.Error(t, err)
	assert.Contains(t, output, "another local garden is running")
	assert.NotContains(t, output, "ready")
	assert.FileExists(t, s.admin.kubeconfig)
}

func (s *story) rights(t *testing.T) {
	_, err := s.broker.CoreV1().Secrets(landscape.Namespace).Get(t.Context(), "aws", get)
	assert.True(t, apierrors.IsForbidden(err), "got %v", err)
	_, err = s.broker.CoreV1().Secrets(landscape.SecretNamespace).Get(t.Context(), "absent", get)
	assert.True(t, apierrors.IsNotFound(err), "got %v", err)
}

func (s *story) widenBrokerRights(t *testing.T) {
	roles := s.admin.RbacV1().Roles(landscape.Namespace)
	role, err := roles.Get(t.Context(), "trellis-project", get)
	require.NoError(t, err)
	role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}})
	_, err = roles.Update(t.Context(), role, metav1.UpdateOptions{})
	require.NoError(t, err)
}

func (s *story) usable(t *testing.T) {
	ctx, core := t.Context(), s.cluster.CoreV1()
	for _, kubeconfig := range []string{s.admin.kubeconfig, s.cluster.kubeconfig} {
		output, err := run(t, "kubectl", "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir(), "version")
		require.NoError(t, err, output)
		assert.Regexp(t, `(?s)Client Version: v1\.\d+\.\d+\n.*Server Version: v1\.\d+\.\d+\n`, output)
	}
	_, err := core.ConfigMaps("default").Create(ctx, note, create)
	require.NoError(t, err)

	_, err = core.ServiceAccounts("default").Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "reader"}}, create)
	require.NoError(t, err)
	_, err = s.cluster.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "reader"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "default", Name: "reader"}},
	}, create)
	require.NoError(t, err)
	token, err := core.ServiceAccounts("default").CreateToken(ctx, "reader", &authenticationv1.TokenRequest{}, create)
	require.NoError(t, err)
	reader := rest.AnonymousClientConfig(s.cluster.config)
	reader.BearerToken = token.Status.Token
	eventually(t, func(c *assert.CollectT) {
		_, err := kubernetes.NewForConfigOrDie(reader).CoreV1().ConfigMaps("default").Get(ctx, note.Name, get)
		assert.NoError(c, err)
	})

	_, err = core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "brief"}}, create)
	require.NoError(t, err)
	require.NoError(t, core.Namespaces().Delete(ctx, "brief", metav1.DeleteOptions{}))
	eventually(t, func(c *assert.CollectT) {
		_, err := core.Namespaces().Get(ctx, "brief", get)
		assert.True(c, apierrors.IsNotFound(err))
	})
}

func (s *story) newGeneration(t *testing.T) {
	before := s.broker.await(t, "one", succeeded)
	assert.Equal(t, gardener.LastOperationTypeCreate, before.Status.LastOperation.Type)
	assert.Equal(t, "shoot--dev--one", before.Status.TechnicalID)
	assert.Contains(t, landscape.Seeds(), *before.Status.SeedName)

	s.broker.patchShoot(t, "one", reconcile)
	after := s.broker.await(t, "one", succeeded)
	assert.Equal(t, before.Generation+1, after.Status.ObservedGeneration)
	assert.Equal(t, gardener.LastOperationTypeReconcile, after.Status.LastOperation.Type)
}

func (s *story) hold(t *testing.T) {
	s.admin.holdProject(t, "true")
	shoot := s.broker.createShoot(t, "held")
	s.broker.patchShoot(t, "one", reconcile)

	// This update would conflict had the gardenlet touched the Shoot.
	shoot.Status.ObservedGeneration = shoot.Generation
	shoot.Status.LastOperation = &gardener.LastOperation{
		Type: gardener.LastOperationTypeCreate, State: gardener.LastOperationStateFailed, LastUpdateTime: metav1.Now(),
	}
	written, err := s.admin.shoots.UpdateStatus(t.Context(), shoot, metav1.UpdateOptions{})
	require.NoError(t, err)
	one, err := s.broker.shoots.Get(t.Context(), "one", get)
	require.NoError(t, err)
	assert.Less(t, one.Status.ObservedGeneration, one.Generation)

	// Removing the annotation enqueues both Shoots, so once one is reconciled the other has been looked at
	// too.
	s.admin.holdProject(t, "false")
	s.broker.await(t, "one", succeeded)
	shoot, err = s.broker.shoots.Get(t.Context(), "held", get)
	require.NoError(t, err)
	assert.Equal(t, written.ResourceVersion, shoot.ResourceVersion)
	s.broker.deleteShoot(t, "held")
}

func (s *story) unschedulable(t *testing.T) {
	s.broker.createShoot(t, "picky", func(shoot *gardener.Shoot) {
		shoot.Spec.SeedSelector = &gardener.SeedSelector{LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{"on": "mars"}}}
	})
	shoot := s.broker.await(t, "picky", gardener.LastOperationStatePending)
	assert.Contains(t, shoot.Status.LastOperation.Description, "seed selector")
	s.broker.deleteShoot(t, "picky")
}

func (s *story) earlyDeletion(t *testing.T) {
	s.broker.createShoot(t, "brief")
	eventually(t, func(c *assert.CollectT) { assert.NotEmpty(c, processesUsing(c, s.clusterDir("brief"))) })
	s.broker.deleteShoot(t, "brief")
	s.assertGone(t, "brief")
}

func (s *story) crash(t *testing.T) {
	old := crash(t, s.clusterDir("one"))
	eventually(t, func(c *assert.CollectT) {
		require.NotContains(c, processesUsing(c, s.clusterDir("one")), old)
		_, err := s.cluster.CoreV1().ConfigMaps("default").Get(t.Context(), note.Name, get)
		require.NoError(c, err)
		shoot, err := s.broker.shoots.Get(t.Context(), "one", get)
		require.NoError(c, err)
		require.Equal(c, gardener.ConditionTrue, shoot.Status.Conditions[0].Status)
	})
}

func (s *story) quota(t *testing.T) {
	// Its name is a prefix of "one", whose data must survive this Shoot's deletion.
	s.broker.createShoot(t, "on")
	s.broker.await(t, "on", succeeded)
	s.broker.createShoot(t, "three")
	shoot := s.broker.await(t, "three", gardener.LastOperationStateFailed)
	require.Len(t, shoot.Status.LastErrors, 1)
	assert.Equal(t, []gardener.ErrorCode{gardener.ErrorInfraQuotaExceeded}, shoot.Status.LastErrors[0].Codes)

	s.broker.deleteShoot(t, "on")
	s.broker.patchShoot(t, "three", retry)
	assert.Empty(t, s.broker.await(t, "three", succeeded).Status.LastErrors)
}

func (s *story) deletion(t *testing.T) {
	s.broker.deleteShoot(t, "one")
	s.assertGone(t, "one")

	s.broker.createShoot(t, "one")
	s.broker.await(t, "one", succeeded)
	_, err := s.broker.enter(t, "one").CoreV1().ConfigMaps("default").Get(t.Context(), note.Name, get)
	assert.True(t, apierrors.IsNotFound(err), "a new Shoot found its namesake's data: %v", err)
}

func (s *story) assertGone(t *testing.T, shoot string) {
	t.Helper()
	assert.Empty(t, processesUsing(t, s.clusterDir(shoot)))
	assert.NoDirExists(t, s.clusterDir(shoot))
	_, err := s.admin.CoreV1().ConfigMaps(landscape.Namespace).Get(t.Context(), shoot+".ca-cluster", get)
	assert.True(t, apierrors.IsNotFound(err), "got %v", err)
	_, err = s.admin.garden.InternalSecrets(landscape.Namespace).Get(t.Context(), shoot+".ca-client", get)
	assert.True(t, apierrors.IsNotFound(err), "got %v", err)
}
