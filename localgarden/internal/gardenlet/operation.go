package gardenlet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
	"github.com/trellis-broker/trellis/localgarden/internal/seed"
)

// interruptCheck is how often a running operation checks whether its Shoot still needs it.
const interruptCheck = 250 * time.Millisecond

var errInterrupted = errors.New("the Shoot no longer needs this operation")

// step is one part of a flow. It must be idempotent, and may block until its context ends.
type step struct {
	description string
	run         func(*operation, context.Context) error
}

// operation is one run of a flow for one generation of a Shoot.
type operation struct {
	*Gardenlet
	key    client.ObjectKey
	action action
	kind   gardener.LastOperationType
	// shoot is the Shoot as it was when the operation began.
	shoot *gardener.Shoot
	// place is nil for a Shoot that is deleted without ever having had a seed.
	place *seed.Place

	// state is what a Restore starts from.
	state *gardener.ShootState
	// address is the API server's URL. It is set once the control plane is ready.
	address string
}

// operate runs a flow, and keeps the Shoot's last operation up to date.
func (g *Gardenlet) operate(ctx context.Context, shoot *gardener.Shoot, action action, kind gardener.LastOperationType) error {
	if err := g.acceptRetry(ctx, shoot); err != nil {
		return err
	}
	o := &operation{Gardenlet: g, key: client.ObjectKeyFromObject(shoot), action: action, kind: kind, shoot: shoot}
	if name := currentSeed(shoot); name != nil {
		o.place = g.seeds.Place(shoot, *name)
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		// The cache may be older than the operation, so confirm with a live read.
		if _, err := o.current(ctx, o.cached); errors.Is(err, errInterrupted) {
			if _, err := o.current(ctx, o.live); errors.Is(err, errInterrupted) {
				interrupt(err)
			}
		}
	}, interruptCheck)

	err := o.run(ctx, flowOf(kind))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (o *operation) run(ctx context.Context, flow []step) error {
	// A retried operation stays in Error until it passes the step that failed. Otherwise each attempt's own
	// status writes would enqueue the next attempt without any back-off.
	failedAt := int32(-1)
	if last := o.shoot.Status.LastOperation; last != nil && last.State == gardener.LastOperationStateError &&
		o.shoot.Status.ObservedGeneration == o.shoot.Generation {
		failedAt = last.Progress
	}

	for i, step := range flow {
		progress := int32(100 * i / len(flow)) //nolint:gosec // a percentage
		if progress > failedAt {
			if err := o.report(ctx, func(shoot *gardener.Shoot) {
				setLastOperation(shoot, o.kind, gardener.LastOperationStateProcessing, progress, step.description)
			}); err != nil {
				return err
			}
		}
		if err := step.run(o, ctx); err != nil {
			return o.fail(ctx, progress, fmt.Errorf("%s: %w", step.description, err))
		}
	}

	log.FromContext(ctx).Info("Operation succeeded", "type", o.kind, "generation", o.shoot.Generation)
	return o.report(ctx, func(shoot *gardener.Shoot) {
		setSucceeded(shoot, o.kind)
		o.setCluster(shoot)
	})
}

// setCluster reports a ready control plane in the status, even if a later step failed.
func (o *operation) setCluster(shoot *gardener.Shoot) {
	if o.address != "" {
		shoot.Status.IsHibernated = helper.HibernationIsEnabled(o.shoot)
		setHealth(shoot, cluster.State{URL: o.address})
	}
}

// fail records an error, and returns it if the operation should be tried again.
func (o *operation) fail(ctx context.Context, progress int32, cause error) error {
	if err := o.report(ctx, func(shoot *gardener.Shoot) {
		setError(shoot, o.kind, progress, cause)
		o.setCluster(shoot)
	}); err != nil {
		return errors.Join(cause, err)
	}
	if state, _ := classify(cause); state == gardener.LastOperationStateFailed {
		log.FromContext(ctx).Error(cause, "Operation failed", "type", o.kind, "generation", o.shoot.Generation)
		return nil
	}
	return cause
}

// report edits the status, unless the operation has been superseded.
func (o *operation) report(ctx context.Context, edit func(*gardener.Shoot)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		shoot, err := o.current(ctx, o.live)
		if err != nil {
			return err
		}
		return o.patchStatus(ctx, shoot, func(shoot *gardener.Shoot) {
			setIdentity(shoot, o.shoot.Generation)
			edit(shoot)
		})
	})
}

// current returns the Shoot, or errInterrupted if the Shoot needs a different operation. Gardener would finish
// the running operation before it starts on a new generation or a retry. This gardenlet interrupts it, so that
// nobody has to wait for an injected fault to end.
func (o *operation) current(ctx context.Context, from client.Reader) (*gardener.Shoot, error) {
	shoot, next, err := read(ctx, from, o.key)
	if apierrors.IsNotFound(err) || (err == nil && (shoot.UID != o.shoot.UID || next != o.action ||
		shoot.Generation != o.shoot.Generation || asksForRetry(shoot))) {
		return nil, errInterrupted
	}
	return shoot, err
}
