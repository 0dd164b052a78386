package korifi

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/trellis-broker/trellis/internal/testenv"
)

// keepPolling makes Korifi reconcile each service instance once a second, by changing an annotation. Left alone, it
// doubles its pause with each poll, which soon takes minutes.
func keepPolling(t *testing.T, garden *testenv.Garden) {
	t.Helper()
	client, err := dynamic.NewForConfig(garden.Admin)
	require.NoError(t, err)
	instances := client.Resource(
		schema.GroupVersionResource{Group: "korifi.cloudfoundry.org", Version: "v1alpha1", Resource: "cfserviceinstances"})

	// A call that fails, as for an instance that has just gone, only delays a poll until the next round.
	go wait.UntilWithContext(t.Context(), func(ctx context.Context) {
		list, err := instances.List(ctx, metav1.ListOptions{})
		if err != nil {
			return
		}
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/prompted-at":"%d"}}}`, time.Now().UnixNano())
		for _, instance := range list.Items {
			_, _ = instances.Namespace(instance.GetNamespace()).
				Patch(ctx, instance.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}, time.Second)
}
