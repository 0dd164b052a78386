package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/garden"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/process"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// What a step allows unless the operator says otherwise.
const (
	retryInterval = time.Minute
	retryLimit    = 5 * time.Minute
	creationLimit = 2 * time.Hour
	changeLimit   = 3 * time.Hour
)

var errUnlabelled = errors.New("the Shoot has lost its label " + label.RuntimeID +
	", so the broker will not touch it; the operator must put the label back")

// liveShoot asks the garden for the runtime's Shoot. Someone else's of the same name counts as none.
func (d Deps) liveShoot(ctx context.Context, instance *model.Instance) (*gardener.Shoot, error) {
	live, err := d.Garden.Shoot(ctx, instance.ShootName)
	switch {
	case err != nil:
		return nil, err
	case label.Owns(instance.RuntimeID, live):
		return live, nil
	case string(live.UID) == instance.Notes.ShootUID:
		return nil, errUnlabelled
	default:
		return nil, garden.ErrGone
	}
}

// watchedShoot is liveShoot for steps that wait. It asks the garden only when the watch knows no
// such Shoot, since the watch may merely be behind.
func (d Deps) watchedShoot(ctx context.Context, instance *model.Instance) (*gardener.Shoot, error) {
	watched, err := d.Garden.Watched(instance.RuntimeID, instance.ShootName)
	if err != nil || watched != nil {
		return watched, err
	}
	return d.liveShoot(ctx, instance)
}

// awaitShoot ends when Gardener has finished with the operation's write to the Shoot.
func (d Deps) awaitShoot(ctx context.Context, task *process.Task, limit time.Duration) (process.Result, *gardener.Shoot) {
	watched, err := d.watchedShoot(ctx, task.Instance)
	if err != nil {
		return gardenError(err), nil
	}
	if watched.DeletionTimestamp != nil {
		return process.Fail(errDeletedOutside), nil
	}
	switch verdict := shoot.Judge(watched, task.Operation.Generation); verdict.Outcome {
	case shoot.Succeeded:
		return process.Done(), watched
	case shoot.Failed:
		return process.Fail(errors.New(verdict.Description)), nil
	default:
		return process.Wait(verdict.Description, limit), nil
	}
}

var errDeletedOutside = errors.New("someone is deleting the Shoot in the garden; delete this instance and create a new one")

// gardenError fails at once if asking again cannot help. A garden gives the odd passing 403 or
// 409, so those get time.
func gardenError(err error) process.Result {
	unregistered := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "non-registered")
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), unregistered:
		return process.Fail(fmt.Errorf("the garden refused: %w", err))
	case errors.Is(err, garden.ErrGone), errors.Is(err, errUnlabelled):
		return process.Fail(err)
	default:
		return process.RetryOperation(err, retryInterval, retryLimit)
	}
}
