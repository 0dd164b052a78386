//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// promptly is well under the 30 seconds for which Gardener's waits ignore an error.
const promptly = 20 * time.Second

// TestLifecycle uses a shared control plane, where a Shoot costs no process.
func TestLifecycle(t *testing.T) {
	s := &story{dir: t.TempDir()}
	up(t, s.dir, "--shared-control-plane")
	s.admin = connect(t, filepath.Join(s.dir, "admin.kubeconfig"))

	// This runs alone, because its fault applies to whichever Shoots are created next.
	t.Run("a fault takes the next Shoots and no more", s.nextShoots)
	// This one waits for half a minute, so the rest run beside it.
	t.Run("an error that may pass is reported and tried again", func(t *testing.T) {
		t.Parallel()
		s.lastingError(t)
	})
	t.Run("meanwhile", func(t *testing.T) {
		t.Parallel()
		for name, test := range map[string]func(*testing.T){
			"the resources carry the Shoot's values":         s.resources,
			"the first failure ends the wait for the others": s.firstFailure,
			"a hang gives way to a retry and a deletion":     s.interruptions,
			"a timed-out extension recovers on a retry":      s.timeout,
			"a failed deletion resumes on a retry":           s.failedDeletion,
			"a migration resumes where it failed":            s.failedMigration,
			"a Shoot without its finalizer leaves nothing":   s.orphan,
		} {
			t.Run(name, func(t *testing.T) {
				began := time.Now()
				test(t)
				assert.Less(t, time.Since(began), promptly)
			})
		}
	})
}

func (s *story) nextShoots(t *testing.T) {
	s.admin.createShoot(t, "earlier")
	s.admin.await(t, "earlier", succeeded)
	id := addFault(t, s.dir, "--next 1 --control-plane --fail ERR_INFRA_DEPENDENCIES")
	s.admin.patchShoot(t, "earlier", reconcile)
	s.admin.await(t, "earlier", succeeded)

	s.admin.createShoot(t, "next")
	assert.Contains(t, s.admin.await(t, "next", failed).Status.LastOperation.Description, id)
	s.admin.createShoot(t, "later")
	s.admin.await(t, "later", succeeded)
	assert.Regexp(t, id+` +control plane +reconcile +fail ERR_INFRA_DEPENDENCIES +next=1\n`, faultCommand(t, s.dir, "list"))

	output, err := run(t, "fault", "clear", "--dir", s.dir, id, "fault-absent")
	require.Error(t, err)
	assert.Contains(t, output, `no fault "fault-absent"`)
	assert.Contains(t, faultCommand(t, s.dir, "list"), id)
	faultCommand(t, s.dir, "clear")
	assert.NotContains(t, faultCommand(t, s.dir, "list"), id)
}

func (s *story) lastingError(t *testing.T) {
	id := addFault(t, s.dir, "--shoot lasting --extension acl --fail ERR_INFRA_RESOURCES_DEPLETED")
	began := time.Now()
	s.admin.createShoot(t, "lasting", with("acl"))
	shoot := s.admin.await(t, "lasting", gardener.LastOperationStateError)
	assert.Greater(t, time.Since(began), 30*time.Second)
	assert.Equal(t, []gardener.ErrorCode{gardener.ErrorInfraResourcesDepleted}, shoot.Status.LastErrors[0].Codes)
	assert.Contains(t, shoot.Status.LastErrors[0].Description, "extension acl")

	faultCommand(t, s.dir, "clear "+id)
	assert.Empty(t, s.admin.await(t, "lasting", succeeded).Status.LastErrors)
}

func (s *story) resources(t *testing.T) {
	const config = `{"apiVersion":"example.test/v1","kind":"Config","rule":"allow"}`
	s.admin.createShoot(t, "values", with("acl", "shoot-dns-service"), func(shoot *gardener.Shoot) {
		shoot.Spec.Provider.ControlPlaneConfig = &runtime.RawExtension{Raw: []byte(config)}
		shoot.Spec.Extensions[0].ProviderConfig = &runtime.RawExtension{Raw: []byte(config)}
	})
	shoot := s.admin.await(t, "values", succeeded)
	var plane extensions.ControlPlane
	require.NoError(t, s.admin.objects(t).Get(t.Context(), client.ObjectKey{Namespace: seedNamespace(shoot), Name: "values"}, &plane))
	assert.Equal(t, []string{"aws", "eu-central-1", "cloudprovider"}, []string{plane.Spec.Type, plane.Spec.Region, plane.Spec.SecretRef.Name})
	assert.JSONEq(t, config, string(plane.Spec.ProviderConfig.Raw))
	assert.Contains(t, string(plane.Spec.InfrastructureProviderStatus.Raw), "10.250.0.0/16")
	assert.Contains(t, string(plane.Status.ProviderStatus.Raw), shoot.Status.AdvertisedAddresses[0].URL)

	cluster := s.admin.enter(t, "values")
	assert.Equal(t, map[string]string{"values.acl": config, "values.shoot-dns-service": "{}"}, cluster.published(t, "values"))

	s.admin.patchShoot(t, "values", `{"spec":{"extensions":[{"type":"acl","disabled":true},{"type":"shoot-cert-service"}]}}`)
	s.admin.await(t, "values", succeeded)
	assert.Equal(t, map[string]string{"values.shoot-cert-service": "{}"}, cluster.published(t, "values"))
	assert.NotContains(t, s.admin.footprint(t, "values"), "Extension "+seedNamespace(shoot)+"/acl")

	s.admin.patchShoot(t, "values", sleep)
	assert.True(t, s.admin.await(t, "values", succeeded).Status.IsHibernated)
	s.admin.deleteShoot(t, "values")
	assert.Empty(t, cluster.published(t, "values"))
	assert.Empty(t, s.admin.footprint(t, "values"))
}

func (s *story) firstFailure(t *testing.T) {
	addFault(t, s.dir, "--shoot first --extension shoot-dns-service --hang --times 1")
	addFault(t, s.dir, "--shoot first --extension acl --fail ERR_CONFIGURATION_PROBLEM --times 1")
	s.admin.createShoot(t, "first", with("acl", "shoot-dns-service"))
	status := s.admin.await(t, "first", failed).Status
	assert.Contains(t, status.LastOperation.Description, "Extension acl failed")
	require.Len(t, status.LastErrors, 1)
	assert.Equal(t, status.LastOperation.Description, status.LastErrors[0].Description)
	assert.Equal(t, []gardener.ErrorCode{gardener.ErrorConfigurationProblem}, status.LastErrors[0].Codes)

	// The old error must not be mistaken for the result of the retry.
	s.admin.patchShoot(t, "first", retry)
	s.admin.await(t, "first", succeeded)
}

func (s *story) interruptions(t *testing.T) {
	addFault(t, s.dir, "--shoot stuck --control-plane --hang")
	s.admin.createShoot(t, "stuck")
	awaitStrikes(t, s.dir, "stuck=1")
	s.admin.patchShoot(t, "stuck", retry)
	awaitStrikes(t, s.dir, "stuck=2")
	s.admin.patchShoot(t, "stuck", reconcile)
	awaitStrikes(t, s.dir, "stuck=3")
	s.admin.deleteShoot(t, "stuck")
	assert.Empty(t, s.admin.footprint(t, "stuck"))
}

func (s *story) timeout(t *testing.T) {
	const filter = "shoot-networking-filter"
	allow := func(timeout string) {
		_, err := s.admin.garden.ControllerRegistrations().Patch(t.Context(), "extension-"+filter, types.JSONPatchType,
			[]byte(`[{"op":"replace","path":"/spec/resources/0/reconcileTimeout","value":"`+timeout+`"}]`), metav1.PatchOptions{})
		require.NoError(t, err)
	}
	allow("2s")
	addFault(t, s.dir, "--shoot late --extension "+filter+" --hang --times 1")
	s.admin.createShoot(t, "late", with(filter))
	assert.Regexp(t, "timed out.*"+filter, s.admin.await(t, "late", failed).Status.LastErrors[0].Description)
	allow("3m")
	s.admin.patchShoot(t, "late", retry)
	s.admin.await(t, "late", succeeded)
}

func (s *story) failedDeletion(t *testing.T) {
	addFault(t, s.dir, "--shoot sticky --extension acl --on delete --fail ERR_INFRA_DEPENDENCIES --times 1")
	s.admin.createShoot(t, "sticky", with("acl"))
	s.admin.await(t, "sticky", succeeded)
	require.NoError(t, s.admin.shoots.Delete(t.Context(), "sticky", metav1.DeleteOptions{}))
	last := s.admin.await(t, "sticky", failed).Status.LastOperation
	assert.Equal(t, gardener.LastOperationTypeDelete, last.Type)
	assert.Contains(t, last.Description, "acl")

	s.admin.patchShoot(t, "sticky", retry)
	eventually(t, func(c *assert.CollectT) {
		_, err := s.admin.shoots.Get(t.Context(), "sticky", get)
		assert.True(c, apierrors.IsNotFound(err))
	})
}

func (s *story) failedMigration(t *testing.T) {
	addFault(t, s.dir, "--shoot mover --control-plane --on migrate --fail ERR_INFRA_UNAUTHORIZED --times 1")
	addFault(t, s.dir, "--shoot mover --extension acl --on restore --fail ERR_INFRA_UNAUTHORIZED --times 1")
	s.admin.createShoot(t, "mover", with("acl"))
	source := s.admin.await(t, "mover", succeeded).Status.SeedName

	s.admin.rebind(t, "mover")
	shoot := s.admin.await(t, "mover", failed)
	assert.Equal(t, gardener.LastOperationTypeMigrate, shoot.Status.LastOperation.Type)
	assert.Equal(t, source, shoot.Status.SeedName)

	s.admin.patchShoot(t, "mover", retry)
	shoot = s.admin.await(t, "mover", failed)
	assert.Equal(t, gardener.LastOperationTypeRestore, shoot.Status.LastOperation.Type)
	assert.Equal(t, shoot.Spec.SeedName, shoot.Status.SeedName)
	states := s.admin.garden.ShootStates(landscape.Namespace)
	state, err := states.Get(t.Context(), "mover", get)
	require.NoError(t, err)
	require.Len(t, state.Spec.Extensions, 1)
	var plane extensions.ControlPlane
	require.NoError(t, s.admin.objects(t).Get(t.Context(), client.ObjectKey{Namespace: seedNamespace(shoot), Name: "mover"}, &plane))
	assert.JSONEq(t, string(state.Spec.Extensions[0].State.Raw), string(plane.Status.State.Raw))

	s.admin.patchShoot(t, "mover", retry)
	assert.Equal(t, gardener.LastOperationTypeRestore, s.admin.await(t, "mover", succeeded).Status.LastOperation.Type)
	_, err = states.Get(t.Context(), "mover", get)
	assert.True(t, apierrors.IsNotFound(err), "got %v", err)

	// Straight back, into a namespace that has only just been removed.
	s.admin.rebind(t, "mover")
	shoot = s.admin.await(t, "mover", succeeded)
	assert.Equal(t, source, shoot.Status.SeedName)
	footprint := s.admin.footprint(t, "mover")
	assert.Contains(t, footprint, "Extension "+seedNamespace(shoot)+"/acl")
	for _, entry := range footprint {
		assert.Contains(t, entry, seedNamespace(shoot))
	}
}

func (s *story) orphan(t *testing.T) {
	s.admin.createShoot(t, "orphan", with("acl"))
	s.admin.await(t, "orphan", succeeded)
	s.admin.patchShoot(t, "orphan", `{"metadata":{"annotations":{"shoot.gardener.cloud/ignore":"true"}}}`)
	require.NoError(t, s.admin.shoots.Delete(t.Context(), "orphan", metav1.DeleteOptions{}))
	// Gardener allows removing the finalizer only with this status.
	_, err := s.admin.shoots.Patch(t.Context(), "orphan", types.MergePatchType,
		[]byte(`{"status":{"lastOperation":{"type":"Delete"}}}`), metav1.PatchOptions{}, "status")
	require.NoError(t, err)
	require.NotEmpty(t, s.admin.footprint(t, "orphan"))
	s.admin.patchShoot(t, "orphan", `{"metadata":{"finalizers":null}}`)
	eventually(t, func(c *assert.CollectT) { assert.Empty(c, s.admin.footprint(t, "orphan")) })
}
