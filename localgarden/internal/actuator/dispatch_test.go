package actuator

import (
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhatIsDueAndWhatIsRefused(t *testing.T) {
	const final, passing = gardener.ErrorInfraUnauthorized, gardener.ErrorInfraResourcesDepleted
	for name, test := range map[string]struct {
		asked               string
		confirmed, deleting bool
		kind                gardener.LastOperationType
		state               gardener.LastOperationState
		code                gardener.ErrorCode

		due, refused bool
	}{
		"done":                     {kind: "Create", state: "Succeeded"},
		"done, asked again":        {kind: "Create", state: "Succeeded", asked: "reconcile", due: true},
		"cut short":                {kind: "Create", state: "Processing", due: true},
		"an error that may pass":   {kind: "Create", state: "Error", code: passing, due: true},
		"refused":                  {kind: "Create", state: "Error", code: final, refused: true},
		"refused, asked again":     {kind: "Create", state: "Error", code: final, asked: "reconcile", due: true},
		"refused, then deleted":    {kind: "Create", state: "Error", code: final, deleting: true, due: true},
		"deletion refused":         {kind: "Delete", state: "Error", code: final, deleting: true, refused: true},
		"migration refused":        {kind: "Migrate", state: "Error", code: final, asked: "migrate", refused: true},
		"migration, error dropped": {kind: "Migrate", state: "Error", asked: "migrate", due: true},
		"about to be deleted":      {kind: "Create", state: "Processing", confirmed: true},
	} {
		object := &extensions.Extension{}
		object.Annotations = map[string]string{"gardener.cloud/operation": test.asked}
		if test.confirmed {
			object.Annotations["confirmation.gardener.cloud/deletion"] = "true"
		}
		if test.deleting {
			object.DeletionTimestamp = new(metav1.Now())
		}
		object.Status.LastOperation = &gardener.LastOperation{Type: test.kind, State: test.state}
		if test.code != "" {
			object.Status.LastError = &gardener.LastError{Codes: []gardener.ErrorCode{test.code}}
		}
		assert.Equal(t, test.due, hasPendingRequest(object), name)
		assert.Equal(t, test.refused, Refusal(object) != nil, name)
	}
}
