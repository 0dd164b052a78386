package admission

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/gardener/gardener/extensions/pkg/webhook"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// review is one answer of a webhook about a Shoot.
type review struct {
	shoot      string
	generation int64
	action     string
	operation  admissionv1.Operation
	// refusal is empty if the Shoot was admitted.
	refusal string
}

// reviewLog lets a test tell a Shoot that the webhooks admitted from one that they never saw.
type reviewLog struct {
	mu      sync.Mutex
	entries []review
}

func (l *reviewLog) wrap(action string, handler admission.Handler) admission.Handler {
	return admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		response := handler.Handle(ctx, request)
		if request.Kind.Kind != "Shoot" {
			return response
		}
		var shoot metav1.PartialObjectMetadata
		if err := json.Unmarshal(request.Object.Raw, &shoot); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		entry := review{shoot: shoot.Name, generation: shoot.Generation, action: action, operation: request.Operation}
		if !response.Allowed {
			entry.refusal = response.Result.Message
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.entries = append(l.entries, entry)
		return response
	})
}

func (l *reviewLog) of(shoot string) []review {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.entries), func(r review) bool { return r.shoot != shoot })
}

// assertNoRefusal also finds a refusal that the broker got past by trying again.
func assertNoRefusal(t *testing.T, shoot string) {
	t.Helper()
	for _, r := range reviews.of(shoot) {
		assert.Empty(t, r.refusal, "the %s webhook refused to %s generation %d", r.action, r.operation, r.generation)
	}
}

// assertCreationReviewed checks that both webhooks saw the Shoot's creation.
func assertCreationReviewed(t *testing.T, shoot *gardener.Shoot) {
	t.Helper()
	assertNoRefusal(t, shoot.Name)
	for _, action := range []string{webhook.ActionMutating, webhook.ActionValidating} {
		assert.True(t, slices.ContainsFunc(reviews.of(shoot.Name), func(r review) bool {
			return r.action == action && r.operation == admissionv1.Create
		}), "the %s webhook did not see the creation", action)
	}
}

// assertUpdateReviewed checks that both webhooks saw the step from one generation to a later one. Mutators run
// before the generation is raised, and validators after.
func assertUpdateReviewed(t *testing.T, before, after *gardener.Shoot) {
	t.Helper()
	assertNoRefusal(t, after.Name)
	assert.NotEqual(t, before.Spec, after.Spec, "the update did not change the Shoot")
	for action, generation := range map[string]int64{
		webhook.ActionMutating:   before.Generation,
		webhook.ActionValidating: after.Generation,
	} {
		assert.Contains(t, reviews.of(after.Name),
			review{shoot: after.Name, generation: generation, action: action, operation: admissionv1.Update})
	}
}
