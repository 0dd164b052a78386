package gardenlet

import (
	"context"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rateLimitPause replaces Gardener's 10 to 15 minutes. It is long enough for a watcher to see Failed.
const rateLimitPause = 3 * time.Second

// tooEarlyError requeues the Shoot after a delay.
type tooEarlyError struct{ left time.Duration }

func (e tooEarlyError) Error() string { return "the retry is due in " + e.left.String() }

// retryLater does what Gardener's controller manager does for a rate-limited Shoot.
func (g *Gardenlet) retryLater(ctx context.Context, shoot *gardener.Shoot) error {
	if left := time.Until(shoot.Status.LastOperation.LastUpdateTime.Add(rateLimitPause)); left > 0 {
		return tooEarlyError{left}
	}
	before := shoot.DeepCopy()
	metav1.SetMetaDataAnnotation(&shoot.ObjectMeta, constants.GardenerOperation, constants.ShootOperationRetry)
	return g.live.Patch(ctx, shoot, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// asksForRetry reports whether the Shoot has the retry annotation. Only a Shoot that had not failed keeps it:
// on a failed one, gardener-apiserver removes the annotation and raises the generation.
func asksForRetry(shoot *gardener.Shoot) bool {
	return shoot.Annotations[constants.GardenerOperation] == constants.ShootOperationRetry
}

// acceptRetry removes the retry annotation, so that it interrupts only one operation.
func (g *Gardenlet) acceptRetry(ctx context.Context, shoot *gardener.Shoot) error {
	if !asksForRetry(shoot) {
		return nil
	}
	before := shoot.DeepCopy()
	delete(shoot.Annotations, constants.GardenerOperation)
	return g.live.Patch(ctx, shoot, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
