package garden

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"

	"github.com/trellis-broker/trellis/internal/model"
)

// ErrNoGrant means that the broker may not migrate at all.
var ErrNoGrant = errors.New("the broker lacks the right to update shoots/binding, " +
	"which only the landscape's administrator can grant (the role trellis-migration)")

// Rebind assigns a runtime's Shoot to another seed, which starts a migration. A dry run only asks
// whether the garden would.
func (c *Client) Rebind(ctx context.Context, instance *model.Instance, seed string, dryRun bool) (*gardener.Shoot, error) {
	bound := &gardener.Shoot{}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		// The Shoot goes back as it came, since the garden takes a missing field for a change.
		_, stored, err := c.StoredShootOf(ctx, instance)
		if err != nil {
			return err
		}
		body, err := jsonpatch.MergePatch(stored, fmt.Appendf(nil, `{"spec":{"seedName":%q}}`, seed))
		if err != nil {
			return err
		}
		request := c.request(http.MethodPut, instance.ShootName).SubResource("binding").SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
		if dryRun {
			request.Param("dryRun", metav1.DryRunAll)
		}
		_, err = c.exchange(ctx, request, bound)
		return err
	})
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), `resource "shoots/binding"`) {
		return nil, ErrNoGrant
	}
	return bound, err
}
