//go:build e2e

package e2e

import (
	"crypto/tls"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const defaultAccount = "system:serviceaccount:default:default"

func TestCredentialsRotation(t *testing.T) {
	dir := t.TempDir()
	garden := up(t, dir)
	admin := connect(t, filepath.Join(dir, "admin.kubeconfig"))
	admin.createShoot(t, "one")
	admin.await(t, "one", succeeded)
	before := admin.enter(t, "one")
	oldToken := before.token(t)

	// begin asks for an operation, and keeps it in its first phase until release is called.
	begin := func(t *testing.T, operation, phases string) (release func()) {
		id := addFault(t, dir, "--shoot one --control-plane --hang")
		admin.patchShoot(t, "one", operate(operation))
		awaitStrikes(t, dir, "one=1")
		assert.Equal(t, phases, phasesOf(admin.await(t, "one", gardener.LastOperationStateProcessing)))
		return func() { faultCommand(t, dir, "clear "+id) }
	}

	chapter(t, "hibernation is refused while keys are being prepared", func(t *testing.T) {
		release := begin(t, constants.OperationRotateCredentialsStart, "Preparing/Preparing/Preparing")
		_, err := admin.shoots.Patch(t.Context(), "one", types.MergePatchType, []byte(sleep), patchOptions)
		assert.True(t, apierrors.IsInvalid(err), "got %v", err)
		release()
		shoot := admin.await(t, "one", succeeded)
		assert.Equal(t, "Prepared/Prepared/Completed", phasesOf(shoot))
		assert.NotContains(t, shoot.Annotations, constants.GardenerOperation)
	})

	between := admin.enter(t, "one")
	newToken := between.token(t)
	require.NoError(t, garden.end(syscall.SIGTERM))
	up(t, dir)

	chapter(t, "old and new credentials work once it is prepared, also after a restart", func(t *testing.T) {
		assert.Equal(t, defaultAccount, before.whoIs(t, newToken))
		assert.Equal(t, defaultAccount, between.whoIs(t, oldToken))
	})
	chapter(t, "completing ends the old credentials and keeps the new", func(t *testing.T) {
		begin(t, constants.OperationRotateCredentialsComplete, "Completing/Completing/Completed")()
		shoot := admin.await(t, "one", succeeded)
		assert.Equal(t, "Completed/Completed/Completed", phasesOf(shoot))
		assert.NotNil(t, shoot.Status.Credentials.Rotation.CertificateAuthorities.LastCompletionTime)

		assert.Empty(t, between.whoIs(t, oldToken))
		assert.Equal(t, defaultAccount, between.whoIs(t, newToken))
		assert.Equal(t, defaultAccount, admin.enter(t, "one").whoIs(t, newToken))

		_, err := before.CoreV1().Namespaces().Get(t.Context(), "default", get)
		var untrusted *tls.CertificateVerificationError
		assert.ErrorAs(t, err, &untrusted)

		// The old certificate is no use even to a client that knows the new CA.
		config := rest.CopyConfig(before.config)
		config.CAData = between.config.CAData
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().Get(t.Context(), "default", get)
		assert.True(t, apierrors.IsUnauthorized(err), "got %v", err)
	})
	chapter(t, "rotating only the service account key ends tokens and keeps kubeconfigs", func(t *testing.T) {
		admin.patchShoot(t, "one", operate(constants.OperationRotateServiceAccountKeyStart))
		assert.Equal(t, "Completed/Prepared/Completed", phasesOf(admin.await(t, "one", succeeded)))
		admin.patchShoot(t, "one", operate(constants.OperationRotateServiceAccountKeyComplete))
		assert.Equal(t, "Completed/Completed/Completed", phasesOf(admin.await(t, "one", succeeded)))
		assert.Empty(t, between.whoIs(t, newToken))
	})
}

// operate returns the patch that asks Gardener for an operation.
func operate(operation string) string {
	return fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, constants.GardenerOperation, operation)
}

// phasesOf returns the rotation phases of the CAs, the service account key and the etcd key.
func phasesOf(shoot *gardener.Shoot) string {
	credentials := shoot.Status.Credentials
	return fmt.Sprintf("%s/%s/%s", helper.GetShootCARotationPhase(credentials),
		helper.GetShootServiceAccountKeyRotationPhase(credentials), helper.GetShootETCDEncryptionKeyRotationPhase(credentials))
}

// token returns a new token of a cluster's default service account.
func (u user) token(t *testing.T) (token string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		request, err := u.CoreV1().ServiceAccounts("default").CreateToken(t.Context(), "default", &authenticationv1.TokenRequest{}, create)
		require.NoError(c, err)
		token = request.Status.Token
	})
	return token
}
