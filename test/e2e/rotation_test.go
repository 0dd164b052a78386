//go:build e2e

package e2e

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/trellis-broker/trellis/test/harness"
)

func TestAfterACredentialsRotationTheSecretWorksAndOnlyBindingsThatWorkAreShown(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	broker := s.serve()
	name := broker.Provision(id, "trial", "").Shoot.Name
	defer broker.Deprovision(id)
	works := func(kubeconfig []byte) bool {
		_, err := coreclient.NewForConfigOrDie(harness.Open(t, kubeconfig)).Namespaces().List(t.Context(), metav1.ListOptions{})
		return err == nil
	}
	shown := func(binding string) bool {
		return broker.Do(http.MethodGet, harness.BindingPath(id, binding), "").Status == http.StatusOK
	}
	rotate := func(operation string, phase gardener.CredentialsRotationPhase) {
		s.Annotate(name, constants.GardenerOperation, operation)
		s.WaitFor(name, func(live *gardener.Shoot) bool {
			return helper.GetShootCARotationPhase(live.Status.Credentials) == phase
		})
		s.WaitUntilSucceeded(name)
		harness.Until(t, "the broker has seen it", func() bool { return broker.Runtime(id).Shoot.Status == "Reconcile Succeeded" })
	}

	first, old := s.kubeconfig(broker, id), broker.Bound(id, "old", "")
	rotate(constants.OperationRotateCredentialsStart, gardener.RotationPrepared)
	harness.Until(t, "the Secret is renewed", func() bool { return !bytes.Equal(first, s.kubeconfig(broker, id)) })
	prepared := broker.Bound(id, "prepared", "")
	assert.True(t, works(old) && shown("old"))

	rotate(constants.OperationRotateCredentialsComplete, gardener.RotationCompleted)
	assert.False(t, works(first))
	harness.Until(t, "the Secret works", func() bool { return works(s.kubeconfig(broker, id)) })
	assert.False(t, works(old))
	assert.False(t, shown("old"))
	assert.True(t, works(prepared))
	assert.True(t, shown("prepared"))
	assert.True(t, works(broker.Bound(id, "new", "")))
}
