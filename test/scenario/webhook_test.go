//go:build e2e

package scenario

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

// denyShoots has a webhook deny the creation and deletion of the Shoots of instances, until the test ends.
func denyShoots(t *testing.T, w *harness.World, instanceIDs ...string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Result: &metav1.Status{Code: http.StatusForbidden, Message: "not on a Friday"},
		}
		assert.NoError(t, json.NewEncoder(reply).Encode(review))
	}))
	t.Cleanup(server.Close)
	webhooks := registrationclient.NewForConfigOrDie(localGarden.Get(t).Admin).ValidatingWebhookConfigurations()
	must(webhooks.Create(t.Context(), &registration.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: w.ID},
		Webhooks: []registration.ValidatingWebhook{{
			Name: "policy.example.com",
			ClientConfig: registration.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create, registration.Delete},
				Rule:       registration.Rule{APIGroups: []string{"core.gardener.cloud"}, APIVersions: []string{"*"}, Resources: []string{"shoots"}},
			}},
			ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: label.InstanceID, Operator: metav1.LabelSelectorOpIn, Values: instanceIDs},
			}},
			SideEffects:             new(registration.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{}))(t)
	t.Cleanup(func() {
		require.NoError(t, webhooks.Delete(context.WithoutCancel(t.Context()), w.ID, metav1.DeleteOptions{}))
	})

	probe := gardentest.NewShoot()
	probe.Labels = map[string]string{label.InstanceID: instanceIDs[0]}
	harness.Until(t, "the garden calls the webhook", func() bool {
		_, err := w.Garden.Shoots.Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return apierrors.IsForbidden(err)
	})
}

func TestARealWebhooksDenialIsRecognized(t *testing.T) {
	w := newWorld(t).UseCatalog(kymaCatalog(t)).Start()
	w.Provision(w.ID, "aws", "")
	denyShoots(t, w, w.ID, w.ID+"-new")

	w.Accepted(w.Put(w.ID+"-new", "aws", ""))
	assert.Contains(t, w.Fails(w.ID+"-new", model.ReasonGardenRefused).Description, "not on a Friday")
	w.Accepted(w.Delete(w.ID))
	assert.Contains(t, w.Fails(w.ID, model.ReasonGardenRefused).Description, "not on a Friday")
	assert.Zero(t, w.ManagementProxy.Count(http.MethodDelete, "/kymas"))
}
