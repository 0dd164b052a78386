package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// What a step allows unless the operator says otherwise.
const (
	retryInterval = time.Minute
	retryLimit    = 5 * time.Minute
	creationLimit = 2 * time.Hour
	changeLimit   = 3 * time.Hour
)

// lookAtShoot takes the watch's word, except before a limit fails the operation on it.
func (d Deps) lookAtShoot(ctx context.Context, task *engine.Task) (*gardener.Shoot, error) {
	switch {
	case task.Operation.Resuming:
		return d.resume(ctx, task)
	case task.BypassCache:
		return d.Garden.ShootOf(ctx, task.Instance)
	}
	return d.Garden.WatchedShootOf(ctx, task.Instance)
}

// resume begins a wait that an operator has retried. If Gardener has given up, it is asked to try
// again; either way, only a verdict on the Shoot as it is now counts.
func (d Deps) resume(ctx context.Context, task *engine.Task) (*gardener.Shoot, error) {
	live, err := d.Garden.ShootOf(ctx, task.Instance)
	if err == nil && shoot.GivenUp(live) {
		live, err = d.Garden.Rerun(ctx, live)
	}
	if err == nil {
		task.Operation.Generation, task.Operation.Resuming = live.Generation, false
	}
	return live, err
}

// awaitShoot is done when Gardener has finished with the operation's write to the Shoot. Unless
// something is wrong, it also returns the Shoot.
func (d Deps) awaitShoot(ctx context.Context, task *engine.Task, limit time.Duration) (engine.Result, *gardener.Shoot) {
	watched, err := d.lookAtShoot(ctx, task)
	if err != nil {
		return lostOr(task, err), nil
	}
	if watched.DeletionTimestamp != nil {
		return lostOr(task, errDeletedOutside), nil
	}
	switch verdict := shoot.OperationStatus(watched, task.Operation.Generation); verdict.Outcome {
	case shoot.Succeeded:
		task.Instance.Status.Details.KubernetesVersion = watched.Spec.Kubernetes.Version
		return engine.Done(), watched
	case shoot.Failed:
		return engine.Fail(errors.New(verdict.Description)), nil
	default:
		return engine.Wait(verdict.Description, limit), watched
	}
}

var errDeletedOutside = errors.New("someone is deleting the Shoot in the garden; delete this instance and create a new one")

// lostOr is gardenError, and also notes when a cluster that had been handed over is no more.
func lostOr(task *engine.Task, err error) engine.Result {
	if task.Instance.Status.Provisioned && (errors.Is(err, garden.ErrGone) || errors.Is(err, errDeletedOutside)) {
		task.Instance.Status.Details.Doomed = true
	}
	return gardenError(err)
}

// gardenError fails at once if asking again cannot help. A garden gives the odd passing 403 or
// 409, so those get time.
func gardenError(err error) engine.Result {
	unregistered := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "non-registered")
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), unregistered:
		return engine.Fail(fmt.Errorf("the garden refused: %w", err))
	case errors.Is(err, garden.ErrGone), errors.Is(err, garden.ErrUnlabelled), errors.Is(err, errDeletedOutside):
		return engine.Fail(err)
	default:
		return engine.RetryOperation(err, retryInterval, retryLimit)
	}
}
